package io.rdmashuffle.spark.executor;

import io.rdmashuffle.spark.compat.SessionSettings;
import io.rdmashuffle.spark.compat.SparkSettings;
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
import org.apache.spark.SparkEnv;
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
public final class ManagerSide extends ExecutorSide {
  private final SparkEnv env;
  private final Writers writers;
  private final Readers readers;

  /** Waits for the driver and the device. */
  public ManagerSide(SparkEnv env, SparkSettings settings, IndexShuffleBlockResolver files) {
    super(env, settings, env.blockManager().blockStoreClient(), storeOf(files), Optional.empty());
    this.env = env;
    Compression compression = Compression.of(env.conf());
    writers = new Writers(env, files, compression);
    readers = new Readers(env, files, compression);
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
    SessionSettings session = SessionSettings.of(settings, task::getLocalProperty);
    TaskCounts counts = tasks.countsOf(task);
    if (session.isOff()) {
      counts.countUse(Step.WRITE, StockReason.SETTING);
      return stock.apply(handle);
    }
    return new ExposingWriter<>(
        writers.open(handle, mapId, task, metrics, stock, session.writer(), counts),
        () -> expose(handle.shuffleId(), mapId));
  }

  /** {@code stock} is the stock manager's {@code getReader} for this task. */
  public <K, C> ShuffleReader<K, C> newReader(
      BaseShuffleHandle<K, Object, C> handle,
      ReadRange range,
      TaskContext task,
      ShuffleReadMetricsReporter metrics,
      Supplier<ShuffleReader<K, C>> stock) {
    SessionSettings session = SessionSettings.of(settings, task::getLocalProperty);
    TaskCounts counts = tasks.countsOf(task);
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
        new ReaderFetches(router, env.blockManager().blockStoreClient(), counts);
    task.addTaskCompletionListener(
        (TaskCompletionListener)
            finished -> {
              fetches.close();
              stats.nudge();
            });
    return fetches;
  }

  @Override
  public void remove(int shuffleId) {
    readers.forget(shuffleId);
    super.remove(shuffleId);
  }

  @Override
  public void close() {
    super.close();
    readers.close();
  }
}
