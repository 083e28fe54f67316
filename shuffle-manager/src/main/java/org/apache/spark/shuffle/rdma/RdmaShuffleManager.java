package org.apache.spark.shuffle.rdma;

import io.rdmashuffle.spark.compat.SessionSettings;
import io.rdmashuffle.spark.compat.SparkEnvs;
import io.rdmashuffle.spark.compat.SparkSettings;
import io.rdmashuffle.spark.driver.DriverSide;
import io.rdmashuffle.spark.executor.ExecutorStart;
import io.rdmashuffle.spark.executor.ManagerSide;
import io.rdmashuffle.spark.path.EncryptionRule;
import io.rdmashuffle.spark.path.PathHandle;
import io.rdmashuffle.spark.read.ReadRange;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Spark's sort shuffle with a faster writer and reader, and with remote blocks fetched over RDMA
 * where that is possible. Name it in {@code spark.shuffle.manager}.
 *
 * <p>It extends the stock manager because Spark SQL copies every row for any other kind.
 */
public final class RdmaShuffleManager extends SortShuffleManager {
  private final SparkConf conf;
  private final @Nullable CompletableFuture<DriverSide> driver;
  private final boolean isOff;
  private @Nullable ExecutorStart<ManagerSide> executor;
  private volatile IndexShuffleBlockResolver resolver = super.shuffleBlockResolver();

  /** Called by Spark. */
  public RdmaShuffleManager(SparkConf conf, boolean isDriver) {
    super(conf);
    this.conf = conf;
    driver =
        isDriver
            ? SparkSettings.read(conf)
                .map(
                    settings ->
                        SparkEnvs.ofDriver(conf)
                            .thenApply(
                                env ->
                                    new DriverSide(
                                        env,
                                        settings,
                                        EncryptionRule.underOurManager(
                                            settings, env.securityManager()),
                                        Summary.EVENTS)))
                .orElse(null)
            : null;
    isOff = isDriver && driver == null;
    // At once, so that RDMA starts while the executor loads its first task.
    executor = isDriver ? null : startExecutor();
  }

  @Override
  public <K, V, C> ShuffleHandle registerShuffle(
      int shuffleId, ShuffleDependency<K, V, C> dependency) {
    ShuffleHandle stock = super.registerShuffle(shuffleId, dependency);
    if (driver != null) {
      return driver.join().onShuffle(typed(stock));
    }
    if (SessionSettings.wantsRdma(conf, dependency.rdd().context()::getLocalProperty)) {
      LoggerFactory.getLogger(RdmaShuffleManager.class)
          .warn(
              "Shuffle {} uses Spark's own code: a session can't turn on RDMA in an application"
                  + " that started without it. Start it with {}mode=auto.",
              shuffleId,
              SparkSettings.PREFIX);
    }
    return stock;
  }

  @Override
  public <K, V> ShuffleWriter<K, V> getWriter(
      ShuffleHandle handle, long mapId, TaskContext context, ShuffleWriteMetricsReporter metrics) {
    ManagerSide side = executorSide(handle);
    if (side == null) {
      return super.getWriter(handle, mapId, context, metrics);
    }
    return side.newWriter(
        RdmaShuffleManager.<K, V, Object>typed(handle),
        mapId,
        context,
        metrics,
        chosen -> super.getWriter(chosen, mapId, context, metrics));
  }

  @Override
  public <K, C> ShuffleReader<K, C> getReader(
      ShuffleHandle handle,
      int startMapIndex,
      int endMapIndex,
      int startPartition,
      int endPartition,
      TaskContext context,
      ShuffleReadMetricsReporter metrics) {
    ManagerSide side = executorSide(handle);
    Supplier<ShuffleReader<K, C>> stock =
        () ->
            super.getReader(
                handle, startMapIndex, endMapIndex, startPartition, endPartition, context, metrics);
    ReadRange range = new ReadRange(startMapIndex, endMapIndex, startPartition, endPartition);
    return side == null
        ? stock.get()
        : side.newReader(typed(handle), range, context, metrics, stock);
  }

  @SuppressWarnings("unchecked")
  private static <K, V, C> BaseShuffleHandle<K, V, C> typed(ShuffleHandle handle) {
    return (BaseShuffleHandle<K, V, C>) handle;
  }

  @Override
  public IndexShuffleBlockResolver shuffleBlockResolver() {
    return resolver;
  }

  @Override
  public boolean unregisterShuffle(int shuffleId) {
    try {
      return super.unregisterShuffle(shuffleId);
    } finally {
      executorStart().ifPresent(start -> start.whenBuilt(side -> side.remove(shuffleId)));
    }
  }

  @Override
  public void stop() {
    try {
      executorStart().ifPresent(ExecutorStart::close);
    } finally {
      super.stop();
    }
  }

  /** In local mode the driver's manager also runs tasks, and is built too early to start then. */
  private @Nullable ManagerSide executorSide(ShuffleHandle handle) {
    synchronized (this) {
      if (executor == null && !isOff) {
        executor = startExecutor();
      }
    }
    ManagerSide side = executorStart().flatMap(ExecutorStart::get).orElse(null);
    if (side == null && handle instanceof PathHandle) {
      throw new IllegalStateException(
          "RDMA Shuffle did not start on this executor, so it can't share a shuffle with the"
              + " others. Its log says why. Set spark.shuffle.rdma.mode=off until that is mended.");
    }
    return side;
  }

  private ExecutorStart<ManagerSide> startExecutor() {
    ExecutorStart<ManagerSide> start = ManagerSide.start(conf, super.shuffleBlockResolver());
    start.whenBuilt(side -> resolver = side.resolver());
    return start;
  }

  private synchronized Optional<ExecutorStart<ManagerSide>> executorStart() {
    return Optional.ofNullable(executor);
  }
}
