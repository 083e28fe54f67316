package io.rdmashuffle.benchmarks;

import static io.rdmashuffle.benchmarks.SwitchingShuffleManager.PLUGIN;

import io.rdmashuffle.demo.ExecutorReport;
import io.rdmashuffle.demo.TaskTotals;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeoutException;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaSparkContext;
import scala.jdk.javaapi.CollectionConverters;

/** Runs a query once as one contender, and checks that its shuffles took that contender's path. */
final class JobRunner {
  /**
   * @param cpuSeconds of the executors' whole processes
   * @param growth of the plugin's metrics, over all executors
   */
  record Run(
      Object answer,
      double seconds,
      double cpuSeconds,
      StageTimes stages,
      TaskTotals totals,
      Map<String, Long> growth) {
    long count(String metricPrefix) {
      return growth.entrySet().stream()
          .filter(metric -> metric.getKey().startsWith(metricPrefix))
          .mapToLong(Map.Entry::getValue)
          .sum();
    }
  }

  private final SparkContext spark;
  private final Situation situation;
  private int runs;

  JobRunner(SparkContext spark, Situation situation) throws InterruptedException {
    this.spark = spark;
    this.situation = situation;
    spark.setLocalProperty(
        SwitchingShuffleManager.COLD, Boolean.toString(situation == Situation.PUSHED));
    Instant deadline = Instant.now().plusSeconds(300);
    while (spark.getExecutorIds().size() < 2) {
      if (Instant.now().isAfter(deadline)) {
        throw new IllegalStateException(
            "it takes two executors, and they did not start in 5 minutes");
      }
      Thread.sleep(100);
    }
  }

  Run run(Job.Query query, String contender) throws TimeoutException {
    spark.setLocalProperty(SwitchingShuffleManager.CONTENDER, contender);
    StageTimes stages = new StageTimes();
    TaskTotals totals = new TaskTotals();
    // Or a contender would pay for the garbage of the one before.
    List<ExecutorReport> before = executors(System::gc);
    spark.listenerBus().waitUntilEmpty();
    List.of(stages, totals).forEach(spark::addSparkListener);
    // For benchmarks/estimate-error.py.
    spark.setJobDescription("%s|%s|%d".formatted(query.name(), contender, runs++));
    long start = System.nanoTime();
    Object answer = query.answer().get();
    double seconds = (double) (System.nanoTime() - start) / 1e9;
    spark.setJobDescription(null);
    spark.listenerBus().waitUntilEmpty();
    List.of(stages, totals).forEach(spark::removeSparkListener);
    List<ExecutorReport> after = executors(() -> {});
    removeShuffles();

    Map<String, Long> growth = new TreeMap<>();
    after.forEach(one -> one.metrics().forEach((name, n) -> growth.merge(name, n, Long::sum)));
    before.forEach(one -> one.metrics().forEach((name, n) -> growth.merge(name, -n, Long::sum)));
    growth.values().removeIf(value -> value == 0);
    Run run =
        new Run(answer, seconds, cpuSeconds(after) - cpuSeconds(before), stages, totals, growth);
    checkPath(query.name() + " with " + contender, contender.equals(PLUGIN), run);
    return run;
  }

  /** Holds the plugin's counters against Spark's own. For stock Spark they must stand still. */
  private void checkPath(String subject, boolean plugin, Run run) {
    long remoteBytes = run.totals.remoteBytes.get();
    if (remoteBytes == 0) {
      throw new IllegalStateException(subject + " fetched nothing from another executor");
    }
    boolean device = situation != Situation.NO_DEVICE;
    expect(subject, run, "rdmaBytesRead", plugin && device ? remoteBytes : 0);
    expect(subject, run, "tcpBytesRead", plugin && !device ? remoteBytes : 0);
    expect(subject, run, "stock", 0);
    for (String metric : List.of("ownWrites", "ownReads")) {
      if (run.count(metric) > 0 != plugin) {
        throw new IllegalStateException(
            "%s used another writer or reader than intended: %s".formatted(subject, run.growth));
      }
    }
  }

  private static void expect(String subject, Run run, String metric, long expected) {
    if (run.count(metric) != expected) {
      throw new IllegalStateException(
          "%s took another path than intended: %s grew by %d, not %d. All that changed: %s"
              .formatted(subject, metric, run.count(metric), expected, run.growth));
    }
  }

  /**
   * Left to the garbage collector, a shuffle would keep the pin budget, then go in another's turn.
   */
  private void removeShuffles() {
    MapOutputTrackerMaster tracker = (MapOutputTrackerMaster) spark.env().mapOutputTracker();
    for (Object id : List.copyOf(CollectionConverters.asJava(tracker.shuffleStatuses()).keySet())) {
      spark.cleaner().get().doCleanupShuffle((Integer) id, true);
    }
  }

  private List<ExecutorReport> executors(ExecutorReport.Step first) {
    return ExecutorReport.collect(
        JavaSparkContext.fromSparkContext(spark),
        spark.maxNumConcurrentTasks(spark.resourceProfileManager().defaultResourceProfile()),
        first);
  }

  private static double cpuSeconds(List<ExecutorReport> executors) {
    return (double) executors.stream().mapToLong(one -> one.cpuTime().toMillis()).sum() / 1e3;
  }
}
