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
 * Copies each record into its partition's buffer, and commits Spark's data file. It holds nothing
 * outside {@link #write}, since Spark does not stop a writer after an Error.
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
    File unfinished = files.createTempFile(files.getDataFile(dependency.shuffleId(), mapId));
    MapTask map =
        new MapTask(
            env, task, settings, encoders, partitionCount, unfinished, metrics::incWriteTime);
    long count;
    long[] committed;
    try (MapOutput output =
        handle instanceof BypassMergeSortShuffleHandle
            ? new StreamedOutput(map)
            : new PagedOutput(map)) {
      count = appendAll(records, output, rowChecksums);
      MapOutput.Written written =
          count == 0
              ? new MapOutput.Written(new long[partitionCount], new long[0])
              : output.finish();
      // If an earlier attempt has committed, this puts that attempt's lengths into the array.
      committed = written.lengths();
      files.writeMetadataFileAndCommit(
          dependency.shuffleId(),
          mapId,
          committed,
          written.checksums(),
          count == 0 ? null : unfinished);
    } finally {
      // After a commit it has gone, and a failure to delete it must not hide the first.
      var unused = unfinished.delete();
    }
    // Adaptive plans drop a stage that reports no records.
    metrics.incRecordsWritten(count);
    metrics.incBytesWritten(LongStream.of(committed).sum());
    lengths = committed;
    status = rowChecksums.status(env.blockManager().shuffleServerId(), committed, mapId);
  }

  private long appendAll(
      Iterator<Product2<K, V>> records, MapOutput output, RowChecksums rowChecksums)
      throws IOException {
    SqlRows rows = SqlRows.of(dependency.serializer());
    Appender appender =
        rows == null
            ? new SerializingAppender(output, dependency.serializer())
            : new RowAppender(output, rows);
    Partitioner partitioner = dependency.partitioner();
    long count = 0;
    for (; records.hasNext(); count++) {
      // Not every input looks for a cancellation itself.
      task.killTaskIfInterrupted();
      Product2<K, V> record = records.next();
      K key = record._1();
      V value = record._2();
      int partition = partitioner.getPartition(key);
      appender.append(partition, key, value);
      rowChecksums.add(partition, key, value);
      output.endRecord();
    }
    appender.finish();
    return count;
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
