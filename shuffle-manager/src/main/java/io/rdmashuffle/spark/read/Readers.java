package io.rdmashuffle.spark.read;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.spark.compat.SpillLimits;
import io.rdmashuffle.spark.compat.SqlRows;
import io.rdmashuffle.spark.fetch.ReaderFetches;
import io.rdmashuffle.spark.format.Compression;
import io.rdmashuffle.spark.report.Step;
import io.rdmashuffle.spark.report.StockReason;
import io.rdmashuffle.spark.report.TaskCounts;
import io.rdmashuffle.spark.sort.Sorter;
import io.rdmashuffle.transport.api.Settings.Implementation;
import io.rdmashuffle.transport.files.OpenOutputs;
import java.util.Comparator;
import java.util.function.Supplier;
import org.apache.spark.MapOutputTracker;
import org.apache.spark.MapSizesByExecutorId;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.internal.config.package$;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.jspecify.annotations.Nullable;
import scala.Product2;
import scala.collection.Iterator;

/**
 * Gives each reduce task our reader or Spark's, and counts which and why. Either fetches over RDMA.
 * One per executor.
 */
public final class Readers implements AutoCloseable {
  private final SparkEnv env;
  private final ReadSettings settings;
  private final SpillLimits spillLimits;
  private final Compression compression;
  private final IndexShuffleBlockResolver files;
  private final OpenOutputs outputs = new OpenOutputs();
  private final StockReason standingReason;
  private final boolean blocksConcatenate;

  public Readers(SparkEnv env, IndexShuffleBlockResolver files, Compression compression) {
    this.env = env;
    settings = ReadSettings.of(env.conf());
    spillLimits = SpillLimits.of(env.conf());
    this.compression = compression;
    this.files = files;
    boolean isEncrypted = env.serializerManager().encryptionEnabled();
    boolean isOldProtocol =
        (Boolean) env.conf().get(package$.MODULE$.SHUFFLE_USE_OLD_FETCH_PROTOCOL());
    // We write just those codecs whose streams can follow each other.
    blocksConcatenate = !isEncrypted && !isOldProtocol && compression.encoders() != null;
    if (isEncrypted) {
      standingReason = StockReason.ENCRYPTION;
    } else if (isOldProtocol) {
      standingReason = StockReason.OLD_FETCH_PROTOCOL;
    } else if (settings.checksEarly()) {
      standingReason = StockReason.EARLY_CHECK;
    } else {
      standingReason = compression.decoders() == null ? StockReason.CODEC : StockReason.NONE;
    }
  }

  public <K, C> ShuffleReader<K, C> open(
      ShuffleDependency<K, Object, C> dependency,
      ReadRange range,
      ReaderFetches fetches,
      TaskContext task,
      ShuffleReadMetricsReporter metrics,
      Implementation setting,
      TaskCounts counts) {
    boolean isMerged = dependency.isShuffleMergeFinalizedMarked();
    MapSizesByExecutorId sizes = locate(dependency.shuffleId(), range, isMerged);
    boolean inBatches =
        sizes.enableBatchFetch()
            && SortShuffleManager.canUseBatchFetch(
                range.startPartition(), range.endPartition(), task)
            && blocksConcatenate
            && dependency.serializer().supportsRelocationOfSerializedObjects();
    StockReason reason = setting == Implementation.STOCK ? StockReason.SETTING : whyStock(isMerged);
    counts.countUse(Step.READ, reason);
    ReaderContext reading = new ReaderContext(env, task, settings, fetches, metrics);
    if (reason != StockReason.NONE) {
      return new CombiningReader<>(
          dependency,
          task,
          () ->
              new DeserializedRecords(
                  reading, dependency.serializer(), new StockStreams(reading, sizes, inBatches)));
    }
    Supplier<DecodedInput> blocks = () -> startBlocks(reading, sizes, inBatches);
    SqlRows rows = SqlRows.of(dependency.serializer());
    if (rows != null) {
      return new CombiningReader<>(
          dependency, task, () -> Rows.of(task, blocks.get(), rows.fieldCount()));
    }
    if (dependency.keyOrdering().isDefined()
        && dependency.aggregator().isEmpty()
        && dependency.serializer().supportsRelocationOfSerializedObjects()) {
      return () -> sorted(reading, dependency, new OwnStreams(blocks.get()));
    }
    return new CombiningReader<>(
        dependency,
        task,
        () ->
            new DeserializedRecords(
                reading, dependency.serializer(), new OwnStreams(blocks.get())));
  }

  private StockReason whyStock(boolean isMerged) {
    return standingReason == StockReason.NONE && isMerged
        ? StockReason.PUSH_MERGED
        : standingReason;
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

  private DecodedInput startBlocks(
      ReaderContext reading, MapSizesByExecutorId sizes, boolean inBatches) {
    DecodedInput blocks =
        new DecodedInput(
            reading,
            new Supply(reading, new LocalSupply(reading, files, outputs), sizes, inBatches),
            requireNonNull(compression.decoders()).get());
    blocks.start();
    return blocks;
  }

  @SuppressWarnings("unchecked")
  private <K, C> Iterator<Product2<K, C>> sorted(
      ReaderContext reading, ShuffleDependency<K, ?, C> dependency, OwnStreams streams) {
    Serializer serializer = dependency.serializer();
    Comparator<@Nullable Object> keyOrder =
        (Comparator<@Nullable Object>) dependency.keyOrdering().get();
    Iterator<?> sorted =
        new Sorter(env, reading.task(), serializer, keyOrder, spillLimits)
            .sort(new DeserializedRecords(reading, serializer, streams), streams::bytesRead);
    return (Iterator<Product2<K, C>>) sorted;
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
