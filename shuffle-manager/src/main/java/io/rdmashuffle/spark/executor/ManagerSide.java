package io.rdmashuffle.spark.executor;

import io.rdmashuffle.spark.compat.SessionSettings;
import io.rdmashuffle.spark.fetch.ReaderFetches;
import io.rdmashuffle.spark.format.Compression;
import io.rdmashuffle.spark.read.ReadRange;
import io.rdmashuffle.spark.read.Readers;
import io.rdmashuffle.spark.report.Step;
import io.rdmashuffle.spark.report.StockReason;
import io.rdmashuffle.spark.report.TaskCounts;
import io.rdmashuffle.spark.write.ExposingWriter;
import io.rdmashuffle.spark.write.Writers;
import io.rdmashuffle.transport.api.MapOutputStore;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.util.TaskCompletionListener;
import scala.Option;

/** An executor under our shuffle manager, which also gives tasks their writers and readers. */
public final class ManagerSide {
  private final ExecutorSide side;
  private final Writers writers;
  private final Readers readers;

  private ManagerSide(ExecutorSide side, Writers writers, Readers readers) {
    this.side = side;
    this.writers = writers;
    this.readers = readers;
  }

  public static ExecutorStart<ManagerSide> start(SparkConf conf, IndexShuffleBlockResolver files) {
    return new ExecutorStart<>(
        conf,
        (env, settings, opened) -> {
          Compression compression = Compression.of(env.conf());
          Writers writers = new Writers(env, files, compression);
          Readers readers = opened.add(new Readers(env, files, compression));
          return new ManagerSide(
              ExecutorSide.open(
                  env,
                  settings,
                  env.blockManager().blockStoreClient(),
                  storeOf(files),
                  Optional.empty(),
                  opened),
              writers,
              readers);
        });
  }

  private static MapOutputStore storeOf(IndexShuffleBlockResolver files) {
    return (shuffleId, mapId) ->
        new MapOutputStore.OutputFiles(
            files.getDataFile(shuffleId, mapId).toPath(),
            files.getIndexFile(shuffleId, mapId, Option.empty()).toPath());
  }

  /** {@code stock} is the stock manager's {@code getWriter} for this task. */
  public <K, V> ShuffleWriter<K, V> newWriter(
      BaseShuffleHandle<K, V, ?> handle,
      long mapId,
      TaskContext task,
      ShuffleWriteMetricsReporter metrics,
      Function<ShuffleHandle, ShuffleWriter<K, V>> stock) {
    side.checkRequirement();
    SessionSettings session = SessionSettings.of(side.settings(), task::getLocalProperty);
    TaskCounts counts = side.tasks().countsOf(task);
    if (session.isOff()) {
      counts.countUse(Step.WRITE, StockReason.SETTING);
      return stock.apply(handle);
    }
    return new ExposingWriter<>(
        writers.open(handle, mapId, task, metrics, stock, session.writer(), counts),
        () -> side.expose(handle.shuffleId(), mapId));
  }

  /** {@code stock} is the stock manager's {@code getReader} for this task. */
  public <K, C> ShuffleReader<K, C> newReader(
      BaseShuffleHandle<K, Object, C> handle,
      ReadRange range,
      TaskContext task,
      ShuffleReadMetricsReporter metrics,
      Supplier<ShuffleReader<K, C>> stock) {
    side.checkRequirement();
    SessionSettings session = SessionSettings.of(side.settings(), task::getLocalProperty);
    TaskCounts counts = side.tasks().countsOf(task);
    if (session.isOff()) {
      counts.countUse(Step.READ, StockReason.SETTING);
      counts.markOff();
      return stock.get();
    }
    ReaderFetches fetches = newFetches(task, counts);
    return readers.open(
        handle.dependency(), range, fetches, task, metrics, session.reader(), counts);
  }

  /** They end with the task. */
  private ReaderFetches newFetches(TaskContext task, TaskCounts counts) {
    ReaderFetches fetches =
        new ReaderFetches(side.router(), side.env().blockManager().blockStoreClient(), counts);
    task.addTaskCompletionListener(
        (TaskCompletionListener)
            finished -> {
              fetches.close();
              side.stats().nudge();
            });
    return fetches;
  }

  public void remove(int shuffleId) {
    readers.forget(shuffleId);
    side.remove(shuffleId);
  }
}
