package io.rdmashuffle.spark.write;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.spark.compat.RowChecksums;
import io.rdmashuffle.spark.compat.SqlRows;
import io.rdmashuffle.spark.format.Encoder;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.apache.spark.Partitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.shuffle.sort.BypassMergeSortShuffleHandle;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.Product2;
import scala.collection.Iterator;

/**
 * Copies each record once, into its partition's buffer, and at the end compresses one partition
 * after another into Spark's data file. It holds nothing outside {@link #write}, since Spark does
 * not stop a writer after an Error.
 */
final class OwnWriter<K, V> extends ShuffleWriter<K, V> {
  private final SparkEnv env;
  private final WriteSettings settings;
  private final IndexShuffleBlockResolver files;
  private final Function<OutputStream, Encoder> encoders;
  private final BaseShuffleHandle<K, V, ?> handle;
  private final ShuffleDependency<K, V, ?> dependency;
  private final long mapId;
  private final TaskContext task;
  private final ShuffleWriteMetricsReporter metrics;
  private long @Nullable [] lengths;
  private @Nullable MapStatus status;

  OwnWriter(
      SparkEnv env,
      WriteSettings settings,
      IndexShuffleBlockResolver files,
      Function<OutputStream, Encoder> encoders,
      BaseShuffleHandle<K, V, ?> handle,
      long mapId,
      TaskContext task,
      ShuffleWriteMetricsReporter metrics) {
    this.env = env;
    this.settings = settings;
    this.files = files;
    this.encoders = encoders;
    this.handle = handle;
    this.dependency = handle.dependency();
    this.mapId = mapId;
    this.task = task;
    this.metrics = metrics;
  }

  @Override
  public void write(Iterator<Product2<K, V>> records) throws IOException {
    int partitionCount = dependency.partitioner().numPartitions();
    RowChecksums rowChecksums = RowChecksums.of(dependency);
    long count;
    long[] committed;
    try (MapOutput output =
        new MapOutput(env, task, partitionCount, allowance(partitionCount), encoders)) {
      count = appendAll(records, output, rowChecksums);
      committed = commit(output, count == 0);
    }
    // Adaptive plans drop a stage that reports no records.
    metrics.incRecordsWritten(count);
    metrics.incBytesWritten(LongStream.of(committed).sum());
    lengths = committed;
    status = rowChecksums.status(env.blockManager().shuffleServerId(), committed, mapId);
  }

  /**
   * For few partitions Spark's writer asks for no memory, and takes about 100 KiB of heap for each.
   * So there we use only what nobody else wants, and have less than that to fall back on.
   */
  private Pages.Allowance allowance(int partitionCount) {
    return handle instanceof BypassMergeSortShuffleHandle
        ? new Pages.Allowance(
            Math.min(settings.spillLimits().bytes(), 4 * task.taskMemoryManager().pageSizeBytes()),
            partitionCount * (64L << 10),
            true)
        : new Pages.Allowance(settings.spillLimits().bytes(), 2 << 20, false);
  }

  private long appendAll(
      Iterator<Product2<K, V>> records, MapOutput output, RowChecksums rowChecksums)
      throws IOException {
    SqlRows rows = SqlRows.of(dependency.serializer());
    Appender appender =
        rows == null
            ? new SerializingAppender(output.buffers(), dependency.serializer())
            : new RowAppender(output.buffers(), rows);
    Partitioner partitioner = dependency.partitioner();
    long recordsPerSpill = settings.spillLimits().records();
    long count = 0;
    for (long nextSpill = recordsPerSpill; records.hasNext(); count++) {
      if (count == nextSpill) {
        output.spill();
        nextSpill += recordsPerSpill;
      }
      Product2<K, V> record = records.next();
      K key = record._1();
      V value = record._2();
      int partition = partitioner.getPartition(key);
      appender.append(partition, key, value);
      rowChecksums.add(partition, key, value);
    }
    appender.finish();
    return count;
  }

  /** Returns the committed lengths, which are an earlier attempt's if that came first. */
  private long[] commit(MapOutput output, boolean isEmpty) throws IOException {
    int shuffleId = dependency.shuffleId();
    if (isEmpty) {
      long[] nothing = new long[output.buffers().partitionCount()];
      files.writeMetadataFileAndCommit(shuffleId, mapId, nothing, new long[0], null);
      return nothing;
    }
    File unfinished = files.createTempFile(files.getDataFile(shuffleId, mapId));
    try {
      MapOutput.Index index =
          output.writeTo(
              unfinished, settings.newChecksum(), settings.sync(), metrics::incWriteTime);
      files.writeMetadataFileAndCommit(
          shuffleId, mapId, index.lengths(), index.checksums(), unfinished);
      return index.lengths();
    } finally {
      // After a commit it has gone, and a failure to delete it must not hide the first.
      var unused = unfinished.delete();
    }
  }

  @Override
  public Option<MapStatus> stop(boolean success) {
    MapStatus result = success ? status : null;
    status = null;
    return Option.apply(result);
  }

  @Override
  public long[] getPartitionLengths() {
    return requireNonNull(lengths);
  }
}
