package io.rdmashuffle.benchmarks.scale;

import io.rdmashuffle.demo.ExecutorReport;
import io.rdmashuffle.demo.TaskTotals;
import io.rdmashuffle.transport.api.Sizes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.LongUnaryOperator;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * Two Spark executors in processes of their own, with every {@code spark.shuffle.rdma} key unset.
 */
final class Cluster implements AutoCloseable {
  private static final int EXECUTORS = 2;
  private static final int SAMPLE_MILLIS = 100;

  final List<Long> pids;
  private final boolean rdma;
  private final JavaSparkContext spark;
  private final TaskTotals totals = new TaskTotals();

  /** Without {@code rdma} it is stock Spark. */
  Cluster(boolean rdma, SparkConf conf) {
    this.rdma = rdma;
    if (rdma) {
      conf.set("spark.shuffle.manager", "org.apache.spark.shuffle.rdma.RdmaShuffleManager");
    }
    spark =
        new JavaSparkContext(
            conf.setMaster("local-cluster[" + EXECUTORS + ",1,512]")
                .set("spark.executor.memory", "512m")
                .set("spark.cores.max", Integer.toString(EXECUTORS))
                .set("spark.scheduler.minRegisteredResourcesRatio", "1")
                .set("spark.scheduler.maxRegisteredResourcesWaitingTime", "5min")
                .set("spark.task.maxFailures", "1")
                .set("spark.ui.enabled", "false")
                .set("spark.shuffle.compress", "false")
                // On one machine no block would be remote otherwise.
                .set("spark.shuffle.readHostLocalDisk", "false"));
    spark.sc().addSparkListener(totals);
    pids = pidsOf(ExecutorReport.collect(spark, EXECUTORS));
  }

  /** What the plugin logged when that executor started. */
  static String startUpLine(long pid) throws IOException {
    return Files.readAllLines(Path.of("/proc/" + pid + "/cwd/stderr")).stream()
        .filter(line -> line.contains("RDMA is o"))
        .map(line -> line.substring(line.indexOf("RDMA is o")))
        .findFirst()
        .orElseThrow(() -> new IOException("process " + pid + " logged no start-up line"));
  }

  /** Runs and checks the job. Returns the highest value that the gauge gave for each pid. */
  Map<Long, Long> run(Records job, LongUnaryOperator gauge, Claims claims) throws TimeoutException {
    Map<Long, Long> peaks = new ConcurrentHashMap<>();
    Runnable sample =
        () -> pids.forEach(pid -> peaks.merge(pid, gauge.applyAsLong(pid), Math::max));
    ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    try {
      Future<?> sampling =
          timer.scheduleWithFixedDelay(sample, 0, SAMPLE_MILLIS, TimeUnit.MILLISECONDS);
      claims.check(
          job.shuffle(spark),
          "every record of " + Sizes.format(job.sizeBytes()) + " arrived once, intact");
      if (sampling.isDone()) {
        throw new IllegalStateException("sampling stopped before the job ended: an executor died");
      }
    } finally {
      timer.shutdown();
    }
    sample.run();
    List<ExecutorReport> reports = ExecutorReport.collect(spark, EXECUTORS);
    spark.sc().listenerBus().waitUntilEmpty();
    claims.check(
        pidsOf(reports).equals(pids) && totals.unsuccessfulTasks.get() == 0,
        "no executor or task was lost");
    if (rdma) {
      long remote = totals.remoteBytes.get();
      long overRdma = ExecutorReport.sum(reports, "rdmaBytesRead");
      System.out.printf(
          "Spark counted %,d remote bytes; %,d crossed RDMA (%.2f%%), %,d of them pushed%n",
          remote,
          overRdma,
          100.0 * overRdma / remote,
          ExecutorReport.sum(reports, "pushedBytesRead"));
      claims.check(
          remote > 0 && 100 * overRdma >= 99 * remote,
          "at least 99% of the remote bytes crossed RDMA");
    }
    return peaks;
  }

  private static List<Long> pidsOf(List<ExecutorReport> reports) {
    return reports.stream().map(ExecutorReport::pid).toList();
  }

  @Override
  public void close() {
    spark.close();
  }
}
