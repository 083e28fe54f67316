package io.rdmashuffle.benchmarks.jobs;

import static io.rdmashuffle.benchmarks.jobs.Contenders.TUNED;
import static io.rdmashuffle.benchmarks.jobs.Contenders.isPlugin;

import io.rdmashuffle.spark.write.ExposingWriter;
import java.util.Map;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.shuffle.rdma.RdmaShuffleManager;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * Is stock Spark, tuned stock Spark or the plugin, as each job asks, so that they can take turns in
 * the same warm executors. A shuffle is registered, written and read by one of them throughout.
 */
public final class SwitchingShuffleManager extends SortShuffleManager {
  /** A job's local property: one of the {@link Contenders}. */
  public static final String CONTENDER = "benchmark.contender";

  /** A job's local property: {@code true} to drop each map output from the page cache. */
  static final String COLD = "benchmark.cold";

  /**
   * The serialized writer at any number of partitions, and large buffers. Kryo needs no setting:
   * Spark picks it for TeraSort's arrays, and SQL rows never use it.
   */
  private static final Map<String, String> TUNING =
      Map.of(
          "spark.shuffle.sort.bypassMergeThreshold", "0",
          "spark.shuffle.file.buffer", "1m",
          "spark.shuffle.file.merge.buffer", "1m",
          "spark.shuffle.localDisk.file.output.buffer", "1m");

  private final SparkConf conf;
  private final SparkConf untuned;
  private final RdmaShuffleManager plugin;
  private volatile boolean isPluginsTurn;

  public SwitchingShuffleManager(SparkConf conf, boolean isDriver) {
    super(conf);
    this.conf = conf;
    untuned = conf.clone();
    plugin = new RdmaShuffleManager(conf, isDriver);
  }

  @Override
  public <K, V, C> ShuffleHandle registerShuffle(
      int shuffleId, ShuffleDependency<K, V, C> dependency) {
    String contender = dependency.rdd().context().getLocalProperty(CONTENDER);
    tuneFor(contender);
    return isPlugin(contender)
        ? plugin.registerShuffle(shuffleId, dependency)
        : super.registerShuffle(shuffleId, dependency);
  }

  @Override
  public <K, V> ShuffleWriter<K, V> getWriter(
      ShuffleHandle handle, long mapId, TaskContext context, ShuffleWriteMetricsReporter metrics) {
    String contender = context.getLocalProperty(CONTENDER);
    tuneFor(contender);
    ShuffleWriter<K, V> writer =
        isPlugin(contender)
            ? plugin.getWriter(handle, mapId, context, metrics)
            : super.getWriter(handle, mapId, context, metrics);
    return Boolean.parseBoolean(context.getLocalProperty(COLD))
        ? new ExposingWriter<>(writer, () -> evict(handle.shuffleId(), mapId))
        : writer;
  }

  @Override
  public <K, C> ShuffleReader<K, C> getReader(
      ShuffleHandle handle,
      int startMap,
      int endMap,
      int startPartition,
      int endPartition,
      TaskContext context,
      ShuffleReadMetricsReporter metrics) {
    String contender = context.getLocalProperty(CONTENDER);
    tuneFor(contender);
    return isPlugin(contender)
        ? plugin.getReader(handle, startMap, endMap, startPartition, endPartition, context, metrics)
        : super.getReader(handle, startMap, endMap, startPartition, endPartition, context, metrics);
  }

  /** Spark's TCP server finds blocks through this. */
  @Override
  public IndexShuffleBlockResolver shuffleBlockResolver() {
    return isPluginsTurn ? plugin.shuffleBlockResolver() : super.shuffleBlockResolver();
  }

  private void evict(int shuffleId, long mapId) {
    PageCache.evict(shuffleBlockResolver().getDataFile(shuffleId, mapId));
    PageCache.evict(shuffleBlockResolver().getIndexFile(shuffleId, mapId, Option.empty()));
  }

  /** Spark reads these settings anew for each shuffle and task, and one job runs at a time. */
  private void tuneFor(@Nullable String contender) {
    isPluginsTurn = isPlugin(contender);
    TUNING.forEach(
        (key, value) -> {
          if (TUNED.equals(contender)) {
            conf.set(key, value);
          } else if (untuned.contains(key)) {
            conf.set(key, untuned.get(key));
          } else {
            conf.remove(key);
          }
        });
  }

  @Override
  public boolean unregisterShuffle(int shuffleId) {
    super.unregisterShuffle(shuffleId);
    return plugin.unregisterShuffle(shuffleId);
  }

  @Override
  public void stop() {
    plugin.stop();
    super.stop();
  }
}
