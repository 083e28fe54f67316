package io.rdmashuffle.spark.executor;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.spark.compat.ReadAheadResolver;
import io.rdmashuffle.spark.compat.SessionSettings;
import io.rdmashuffle.spark.compat.SparkSettings;
import io.rdmashuffle.spark.compat.StoreClients;
import io.rdmashuffle.spark.fetch.OutputPart;
import io.rdmashuffle.spark.fetch.ReaderFetches;
import io.rdmashuffle.spark.fetch.SharedClient;
import io.rdmashuffle.spark.frame.Compression;
import io.rdmashuffle.spark.path.EncryptionRule;
import io.rdmashuffle.spark.path.PathHandle;
import io.rdmashuffle.spark.read.ReadRange;
import io.rdmashuffle.spark.read.Readers;
import io.rdmashuffle.spark.report.Step;
import io.rdmashuffle.spark.report.TaskCounts;
import io.rdmashuffle.spark.write.ExposingWriter;
import io.rdmashuffle.spark.write.OwnWriter;
import io.rdmashuffle.spark.write.WriteSettings;
import io.rdmashuffle.transport.api.Resources;
import io.rdmashuffle.transport.api.StockReason;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** An executor under our shuffle manager, which gives each task the path that its handle names. */
public final class ManagerSide {
  private record OurPath(OwnWriter.Tools writing, Readers readers) {}

  private final ExecutorSide side;
  private final BlockStoreClient tcp;
  private final CrossingShuffles crossing;
  private final ShuffleGuards guards;
  private final IndexShuffleBlockResolver resolver;

  /** Null if the codec leaves every shuffle to Spark. */
  private final @Nullable OurPath ours;

  /** The shuffles that Spark's reader may fetch over RDMA. */
  private final Set<Integer> underSpark = ConcurrentHashMap.newKeySet();

  private boolean isPluggedIn;

  private ManagerSide(
      SparkEnv env, SparkSettings settings, IndexShuffleBlockResolver files, Resources opened) {
    tcp = env.blockManager().blockStoreClient();
    resolver = ReadAheadResolver.copyOf(files);
    ours =
        Compression.of(env.conf())
            .map(
                compression ->
                    new OurPath(
                        new OwnWriter.Tools(env, files, compression, WriteSettings.of(env.conf())),
                        opened.add(new Readers(env, files, compression))))
            .orElse(null);
    EncryptionRule encryption = EncryptionRule.underOurManager(settings, env.securityManager());
    crossing = new CrossingShuffles(encryption.onlySealedFramesMayCross());
    side =
        ExecutorSide.open(
            env,
            settings,
            tcp,
            OutputPart.storeIn(env.blockManager().diskBlockManager()),
            crossing,
            encryption.objection(),
            opened);
    guards = new ShuffleGuards(env.securityManager(), side.driver());
    opened.add(this::unplug);
  }

  /** Only when Spark's reader first needs it, since later Javas warn of such a change. */
  private synchronized void plugIn() {
    if (isPluggedIn) {
      return;
    }
    isPluggedIn = true;
    var started = Optional.of(side.forSparksReader(underSpark::contains));
    StoreClients.replace(side.env().blockManager(), new SharedClient(tcp, () -> started))
        .ifPresent(
            cause ->
                LoggerFactory.getLogger(ManagerSide.class)
                    .warn("Shuffles on Spark's path use TCP: {}. Use Java 17 to 25.", cause));
  }

  private synchronized void unplug() {
    if (isPluggedIn) {
      var unused = StoreClients.replace(side.env().blockManager(), tcp);
    }
  }

  public static ExecutorStart<ManagerSide> start(SparkConf conf, IndexShuffleBlockResolver files) {
    return new ExecutorStart<>(
        conf, (env, settings, opened) -> new ManagerSide(env, settings, files, opened));
  }

  /** What Spark should find this executor's blocks with. */
  public IndexShuffleBlockResolver resolver() {
    return resolver;
  }

  /** {@code stock} is the stock manager's {@code getWriter} for this task. */
  public <K, V> ShuffleWriter<K, V> newWriter(
      BaseShuffleHandle<K, V, ?> handle,
      long mapId,
      TaskContext task,
      ShuffleWriteMetricsReporter metrics,
      Function<ShuffleHandle, ShuffleWriter<K, V>> stock) {
    StockReason reason = begin(Step.WRITE, handle, task);
    if (!(handle instanceof PathHandle<K, V, ?> path)) {
      return stock.apply(handle);
    }
    Runnable expose =
        crossing.include(handle.shuffleId())
            ? () -> side.expose(handle.shuffleId(), mapId)
            : () -> {};
    if (reason != StockReason.NONE) {
      return new ExposingWriter<>(stock.apply(path.stock()), expose);
    }
    // Only this call records the files for deletion. With our handle, its writer holds nothing.
    var unused = stock.apply(handle);
    OwnWriter<K, V> writer =
        new OwnWriter<>(
            requireNonNull(ours).writing,
            path.stock(),
            guards.of(path).get(),
            mapId,
            task,
            metrics);
    return new ExposingWriter<>(
        writer,
        () -> {
          side.tasks().countsOf(task).countSaved(writer.savedBytes());
          expose.run();
        });
  }

  /** {@code stock} is the stock manager's {@code getReader} for this task. */
  public <K, C> ShuffleReader<K, C> newReader(
      BaseShuffleHandle<K, Object, C> handle,
      ReadRange range,
      TaskContext task,
      ShuffleReadMetricsReporter metrics,
      Supplier<ShuffleReader<K, C>> stock) {
    StockReason reason = begin(Step.READ, handle, task);
    TaskCounts counts = side.tasks().countsOf(task);
    task.addTaskCompletionListener((TaskCompletionListener) finished -> side.stats().nudge());
    if (reason != StockReason.NONE) {
      if (handle instanceof PathHandle) {
        plugIn();
        underSpark.add(handle.shuffleId());
      } else {
        counts.markOff();
      }
      return stock.get();
    }
    ReaderFetches fetches = new ReaderFetches(side.router(), tcp, counts);
    task.addTaskCompletionListener((TaskCompletionListener) finished -> fetches.close());
    // The shuffle is older than the setting. Only our reader can read it, but it needs no card.
    if (SessionSettings.of(side.settings(), task::getLocalProperty).isOff()) {
      fetches.keepToTcp();
    }
    return requireNonNull(ours)
        .readers
        .open(
            handle.dependency(),
            guards.of((PathHandle<?, ?, ?>) handle),
            range,
            fetches,
            task,
            metrics);
  }

  private StockReason begin(Step step, ShuffleHandle handle, TaskContext task) {
    StockReason reason = StockReason.SETTING;
    if (handle instanceof PathHandle<?, ?, ?> path) {
      reason = path.reason();
      crossing.learn(path);
    }
    side.checkRequirement();
    side.tasks().countsOf(task).countUse(step, reason);
    return reason;
  }

  public void remove(int shuffleId) {
    if (ours != null) {
      ours.readers.forget(shuffleId);
    }
    underSpark.remove(shuffleId);
    crossing.forget(shuffleId);
    side.remove(shuffleId);
  }
}
