package io.rdmashuffle.spark.write;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.spark.compat.RowChecksums;
import io.rdmashuffle.spark.compat.SqlRows;
import io.rdmashuffle.spark.frame.Compression;
import io.rdmashuffle.spark.frame.Encoder;
import io.rdmashuffle.spark.frame.Guard;
import io.rdmashuffle.spark.frame.OutputId;
import java.io.File;
import java.io.IOException;
import java.util.OptionalInt;
import java.util.stream.LongStream;
import org.apache.spark.Partitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.shuffle.sort.BypassMergeSortShuffleHandle;
import org.apache.spark.shuffle.sort.SerializedShuffleHandle;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.Product2;
import scala.collection.Iterator;

/**
 * Turns a map task's records into frames, and commits Spark's data file. It holds nothing outside
 * {@link #write}, since Spark does not stop a writer after an Error.
 */
public final class OwnWriter<K, V> extends ShuffleWriter<K, V> {
  /** What all of an executor's writers work with. */
  public record Tools(
      SparkEnv env,
      IndexShuffleBlockResolver files,
      Compression compression,
      WriteSettings settings) {}

  private final Tools tools;
  private final BaseShuffleHandle<K, V, ?> handle;
  private final ShuffleDependency<K, V, ?> dependency;
  private final @Nullable SqlRows rows;
  private final Guard guard;
  private final long mapId;
  private final TaskContext task;
  private final ShuffleWriteMetricsReporter metrics;
  private long count;
  private long savedBytes;
  private long @Nullable [] lengths;
  private @Nullable MapStatus status;

  /** The handle is the stock manager's, whose kind says how Spark's writer would hold records. */
  public OwnWriter(
      Tools tools,
      BaseShuffleHandle<K, V, ?> handle,
      Guard guard,
      long mapId,
      TaskContext task,
      ShuffleWriteMetricsReporter metrics) {
    this.tools = tools;
    this.handle = handle;
    dependency = handle.dependency();
    rows = SqlRows.of(dependency.serializer());
    this.guard = guard;
    this.mapId = mapId;
    this.task = task;
    this.metrics = metrics;
  }

  @Override
  public void write(Iterator<Product2<K, V>> records) throws IOException {
    int shuffleId = dependency.shuffleId();
    int partitionCount = dependency.partitioner().numPartitions();
    RowChecksums rowChecksums = RowChecksums.of(dependency);
    File unfinished = tools.files.createTempFile(tools.files.getDataFile(shuffleId, mapId));
    try (Encoder encoder =
        new Encoder(
            tools.compression,
            guard,
            new OutputId(shuffleId, mapId),
            partitionCount,
            rows == null ? OptionalInt.empty() : OptionalInt.of(rows.fieldCount()))) {
      MapTask map =
          new MapTask(
              tools.env,
              task,
              tools.settings,
              encoder,
              partitionCount,
              unfinished,
              metrics::incWriteTime);
      DataFile.Written written =
          records.hasNext()
              ? writeAll(records, map, rowChecksums)
              : new DataFile.Written(new long[partitionCount], new long[0]);
      tools.files.writeMetadataFileAndCommit(
          shuffleId, mapId, written.lengths(), written.checksums(), count == 0 ? null : unfinished);
      // Adaptive plans drop a stage that reports no records.
      metrics.incRecordsWritten(count);
      metrics.incBytesWritten(LongStream.of(written.lengths()).sum());
      lengths = written.lengths();
      long[] stockSizes = encoder.stockSizes();
      savedBytes = LongStream.of(stockSizes).sum() - LongStream.of(lengths).sum();
      // They also go by these sizes, with thresholds that users have tuned for their codec.
      status = rowChecksums.status(tools.env.blockManager().shuffleServerId(), stockSizes, mapId);
    } finally {
      // After a commit it has gone, and a failure to delete it must not hide the first.
      var unused = unfinished.delete();
    }
  }

  private DataFile.Written writeAll(
      Iterator<Product2<K, V>> records, MapTask map, RowChecksums rowChecksums) throws IOException {
    boolean isStreamed = handle instanceof BypassMergeSortShuffleHandle;
    if (isStreamed || handle instanceof SerializedShuffleHandle) {
      try (MapOutput output = isStreamed ? new StreamedOutput(map) : new PagedOutput(map)) {
        count = appendAll(records, output, rowChecksums);
        return output.finish();
      }
    }
    try (SortedRecords<K, V> sorted = new SortedRecords<>(map, dependency, rowChecksums)) {
      DataFile.Written written = sorted.write(records);
      count = sorted.count();
      return written;
    }
  }

  private Appender appenderTo(MapOutput output, RowChecksums rowChecksums) {
    Serializer serializer = dependency.serializer();
    if (rows != null) {
      return new RowAppender(output, rows, rowChecksums);
    }
    return serializer.supportsRelocationOfSerializedObjects()
        ? new SerializingAppender(output, serializer)
        : new StreamsAppender(output, serializer, dependency.partitioner().numPartitions());
  }

  private long appendAll(
      Iterator<Product2<K, V>> records, MapOutput output, RowChecksums rowChecksums)
      throws IOException {
    Appender appender = appenderTo(output, rowChecksums);
    Partitioner partitioner = dependency.partitioner();
    long appended = 0;
    for (; records.hasNext(); appended++) {
      // Not every input looks for a cancellation itself.
      task.killTaskIfInterrupted();
      Product2<K, V> record = records.next();
      K key = record._1();
      V value = record._2();
      int partition = partitioner.getPartition(key);
      appender.append(partition, key, value);
      if (rows == null) {
        rowChecksums.add(partition, key, value);
      }
      output.endRecord();
    }
    appender.finish();
    return appended;
  }

  @Override
  public Option<MapStatus> stop(boolean success) {
    MapStatus result = success ? status : null;
    status = null;
    return Option.apply(result);
  }

  /** About how much more Spark's writer would have written. */
  public long savedBytes() {
    return savedBytes;
  }

  @Override
  public long[] getPartitionLengths() {
    return requireNonNull(lengths);
  }
}
