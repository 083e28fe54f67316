package io.rdmashuffle.spark.read;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.spark.compat.SqlRows;
import io.rdmashuffle.spark.fetch.RdmaBlockStoreClient;
import io.rdmashuffle.spark.format.Compression;
import io.rdmashuffle.spark.report.RdmaMetrics;
import io.rdmashuffle.spark.report.Step;
import io.rdmashuffle.spark.report.StockReason;
import io.rdmashuffle.transport.api.Settings.Implementation;
import java.util.Comparator;
import java.util.List;
import org.apache.spark.MapOutputTracker;
import org.apache.spark.MapSizesByExecutorId;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.internal.config.package$;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.jspecify.annotations.Nullable;
import scala.collection.Iterator;

/**
 * Gives each reduce task our reader or Spark's, and counts which and why. Either fetches over RDMA.
 * One per executor.
 */
public final class Readers implements AutoCloseable {
  private final SparkEnv env;
  private final ReadSettings settings;
  private final Compression compression;
  private final RdmaMetrics counts;
  private final OpenOutputs outputs;
  private final @Nullable StockReason standingReason;
  private final boolean blocksConcatenate;

  public Readers(
      SparkEnv env,
      IndexShuffleBlockResolver files,
      Implementation setting,
      Compression compression,
      RdmaMetrics counts) {
    this.env = env;
    settings = ReadSettings.of(env.conf());
    this.compression = compression;
    this.counts = counts;
    outputs = new OpenOutputs(files);
    boolean isEncrypted = env.serializerManager().encryptionEnabled();
    boolean isOldProtocol =
        (Boolean) env.conf().get(package$.MODULE$.SHUFFLE_USE_OLD_FETCH_PROTOCOL());
    // We write just those codecs whose streams can follow each other.
    blocksConcatenate = !isEncrypted && !isOldProtocol && compression.encoders() != null;
    if (setting == Implementation.STOCK) {
      standingReason = StockReason.SETTING;
    } else if (isEncrypted) {
      standingReason = StockReason.ENCRYPTION;
    } else if (isOldProtocol) {
      standingReason = StockReason.OLD_FETCH_PROTOCOL;
    } else if (settings.checksEarly()) {
      standingReason = StockReason.EARLY_CHECK;
    } else {
      standingReason = compression.decoders() == null ? StockReason.CODEC : null;
    }
  }

  public <K, C> ShuffleReader<K, C> open(
      ShuffleDependency<K, Object, C> dependency,
      ReadRange range,
      RdmaBlockStoreClient client,
      TaskContext task,
      ShuffleReadMetricsReporter metrics) {
    boolean isMerged = dependency.isShuffleMergeFinalizedMarked();
    MapSizesByExecutorId sizes = locate(dependency.shuffleId(), range, isMerged);
    boolean inBatches =
        sizes.enableBatchFetch()
            && SortShuffleManager.canUseBatchFetch(
                range.startPartition(), range.endPartition(), task)
            && blocksConcatenate
            && dependency.serializer().supportsRelocationOfSerializedObjects();
    StockReason reason =
        standingReason == null && isMerged ? StockReason.PUSH_MERGED : standingReason;
    counts.countUse(Step.READ, reason);
    Reading reading = new Reading(env, task, settings, client, metrics);
    return new CombiningReader<>(
        dependency,
        task,
        () ->
            reason == null
                ? ownRecords(reading, dependency, MapBlock.byServer(sizes, inBatches))
                : new DeserializedRecords(
                    reading, dependency.serializer(), new StockStreams(reading, sizes, inBatches)));
  }

  private MapSizesByExecutorId locate(int shuffleId, ReadRange range, boolean isMerged) {
    MapOutputTracker tracker = env.mapOutputTracker();
    int start = range.startPartition();
    int end = range.endPartition();
    return isMerged
        ? tracker.getPushBasedShuffleMapSizesByExecutorId(
            shuffleId, range.startMap(), range.endMap(), start, end)
        : new MapSizesByExecutorId(
            tracker.getMapSizesByExecutorId(
                shuffleId, range.startMap(), range.endMap(), start, end),
            true);
  }

  private Iterator<?> ownRecords(
      Reading reading, ShuffleDependency<?, ?, ?> dependency, List<List<MapBlock>> byServer) {
    DecodedBlocks blocks =
        new DecodedBlocks(
            reading,
            new BlockSupply(reading, outputs, byServer),
            requireNonNull(compression.decoders()).get());
    blocks.start();
    SqlRows rows = SqlRows.of(dependency.serializer());
    return rows == null
        ? deserialize(reading, dependency, new OwnStreams(blocks))
        : Rows.of(reading.task(), blocks, rows.fieldCount());
  }

  @SuppressWarnings("unchecked")
  private static Iterator<?> deserialize(
      Reading reading, ShuffleDependency<?, ?, ?> dependency, OwnStreams streams) {
    DeserializedRecords records =
        new DeserializedRecords(reading, dependency.serializer(), streams);
    return dependency.keyOrdering().isDefined() && dependency.aggregator().isEmpty()
        ? new SortedRuns<>(
            records, (Comparator<Object>) dependency.keyOrdering().get(), streams::bytesRead)
        : records;
  }

  /** Its files are about to be deleted, or have been. */
  public void forget(int shuffleId) {
    outputs.forget(shuffleId);
  }

  @Override
  public void close() {
    outputs.close();
  }
}
