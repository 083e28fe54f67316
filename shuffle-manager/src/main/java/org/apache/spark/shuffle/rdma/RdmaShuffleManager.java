package org.apache.spark.shuffle.rdma;

import io.rdmashuffle.transport.api.Configuration;
import io.rdmashuffle.transport.api.Settings.Mode;
import java.util.Optional;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Spark's sort shuffle, with remote blocks fetched over RDMA where that is possible. Name it in
 * {@code spark.shuffle.manager}.
 *
 * <p>It extends the stock manager because Spark SQL copies every row for any other kind.
 */
public final class RdmaShuffleManager extends SortShuffleManager {
  private static final Logger LOG = LoggerFactory.getLogger(RdmaShuffleManager.class);

  // Null when the mode is off.
  private final @Nullable SparkSettings settings;
  private final @Nullable DriverSide driver;
  private @Nullable ExecutorSide executor;

  /** Called by Spark. */
  public RdmaShuffleManager(SparkConf conf, boolean isDriver) {
    super(conf);
    Configuration configuration = SparkSettings.configurationOf(conf);
    if (configuration.mode() == Mode.OFF) {
      LOG.info("RDMA is off, using TCP: {}mode is off.", SparkSettings.PREFIX);
      settings = null;
      driver = null;
      return;
    }
    if (isDriver) {
      configuration.warnings().forEach(LOG::warn);
    }
    settings =
        new SparkSettings(conf, configuration.mode() == Mode.REQUIRED, configuration.settings());
    driver = isDriver ? new DriverSide(SparkEnv.get(), settings.required()) : null;
    // At once, so that peers can find an executor before it holds any output.
    executor = isDriver ? null : new ExecutorSide(SparkEnv.get(), settings, shuffleBlockResolver());
  }

  @Override
  public <K, V, C> ShuffleHandle registerShuffle(
      int shuffleId, ShuffleDependency<K, V, C> dependency) {
    if (driver != null) {
      driver.onShuffle(dependency.rdd().context());
    }
    return super.registerShuffle(shuffleId, dependency);
  }

  @Override
  public <K, V> ShuffleWriter<K, V> getWriter(
      ShuffleHandle handle, long mapId, TaskContext context, ShuffleWriteMetricsReporter metrics) {
    ExecutorSide side = executorSide();
    ShuffleWriter<K, V> stock = super.getWriter(handle, mapId, context, metrics);
    return side == null
        ? stock
        : new ExposingWriter<>(stock, () -> side.expose(handle.shuffleId(), mapId));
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
    ExecutorSide side = executorSide();
    @SuppressWarnings("unchecked")
    ShuffleDependency<K, Object, C> dependency =
        ((BaseShuffleHandle<K, Object, C>) handle).dependency();
    // Push-merged blocks are on the external shuffle service.
    if (side == null || dependency.isShuffleMergeFinalizedMarked()) {
      return super.getReader(
          handle, startMapIndex, endMapIndex, startPartition, endPartition, context, metrics);
    }
    return new RdmaShuffleReader<>(
        dependency,
        SparkEnv.get()
            .mapOutputTracker()
            .getMapSizesByExecutorId(
                handle.shuffleId(), startMapIndex, endMapIndex, startPartition, endPartition),
        SortShuffleManager.canUseBatchFetch(startPartition, endPartition, context),
        side.newClient(context),
        context,
        metrics);
  }

  @Override
  public boolean unregisterShuffle(int shuffleId) {
    try {
      return super.unregisterShuffle(shuffleId);
    } finally {
      startedExecutorSide().ifPresent(side -> side.remove(shuffleId));
    }
  }

  @Override
  public void stop() {
    try {
      startedExecutorSide().ifPresent(ExecutorSide::close);
    } finally {
      super.stop();
    }
  }

  /** In local mode the driver's manager also runs tasks, and is built too early to start then. */
  private synchronized @Nullable ExecutorSide executorSide() {
    if (executor == null && settings != null) {
      executor = new ExecutorSide(SparkEnv.get(), settings, shuffleBlockResolver());
    }
    if (executor != null) {
      executor.checkRequirement();
    }
    return executor;
  }

  private synchronized Optional<ExecutorSide> startedExecutorSide() {
    return Optional.ofNullable(executor);
  }
}
