package io.rdmashuffle.spark;

import static org.apache.spark.sql.functions.col;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.testing.Commands;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Applications that run for months. */
class LongRunTest {
  private static final int BATCHES = 3000;
  private static final int ROWS = 100;

  @TempDir Path folder;

  @Test
  @Tag("connect")
  void eachClientOfSparkConnectHasItsOwnMode() throws Exception {
    EventLog log = new EventLog(folder);
    long offBytes;
    try (Cluster cluster =
        new Cluster(
            log.settingsAnd("spark.plugins=org.apache.spark.sql.connect.SparkConnectPlugin"))) {
      offBytes = SessionTest.turnOffAndOn(cluster, connect(), connect());
    }
    assertThat(log.summary().get("tcpBytesRead").longValue()).isEqualTo(offBytes);
  }

  private static SparkSession connect() {
    return SparkSession.builder().connect().remote("sc://localhost").create();
  }

  /**
   * What a process holds that a leak would grow. Spark's own pools of threads grow and shrink with
   * the rate of batches, so those and their stacks are left out.
   */
  private record Held(
      long descriptors, long ourThreads, long mappings, long heapBytes, long ourHeapBytes) {
    static Held by(long pid, Path scratch) throws Exception {
      List<String> heap = jcmd(pid, "GC.class_histogram", scratch);
      // Not by ps -L, whose list ends early if a thread exits meanwhile.
      List<String> dump = jcmd(pid, "Thread.print", scratch);
      long threads = Long.parseLong(Commands.run("ps", "-o", "nlwp=", "" + pid).strip());
      return new Held(
          new File("/proc/" + pid + "/fd").list().length,
          dump.stream().filter(line -> line.startsWith("\"rdma")).count(),
          Files.readAllLines(Path.of("/proc/" + pid + "/maps")).size() - 2 * threads,
          bytes(heap, "Total "),
          bytes(heap, " io.rdmashuffle."));
    }

    /** Not into a pipe, which this JVM could not read while it is itself being counted. */
    private static List<String> jcmd(long pid, String command, Path scratch) throws Exception {
      Commands.run(
          "sh", "-c", "\"$JAVA_HOME/bin/jcmd\" $0 $1 >\"$2\"", "" + pid, command, "" + scratch);
      return Files.readAllLines(scratch);
    }

    private static long bytes(List<String> histogram, String part) {
      return histogram.stream()
          .filter(line -> line.contains(part))
          .mapToLong(line -> Long.parseLong(line.strip().split(" +", 4)[2]))
          .sum();
    }
  }

  @Test
  @Tag("deployment")
  @Timeout(value = 40, unit = TimeUnit.MINUTES)
  void aStreamHoldsNoMoreAfterThousandsOfBatchesThanAfterTheFirstThird() throws Exception {
    Semaphore done = new Semaphore(0);
    try (Cluster cluster = new Cluster("spark.sql.shuffle.partitions=2")) {
      List<Long> pids =
          Stream.concat(
                  Stream.of(ProcessHandle.current().pid()),
                  cluster.executors().stream().map(executor -> executor.pid()))
              .toList();
      List<List<Held>> samples = new ArrayList<>();
      VoidFunction2<Dataset<Row>, Long> check =
          (batch, id) -> {
            assertThat(batch.collectAsList().stream().mapToLong(row -> row.getLong(1)).sum())
                .isEqualTo(id * ROWS * ROWS + ROWS * (ROWS - 1) / 2);
            if (id == BATCHES / 3 || id == BATCHES) {
              // Spark's cleaner removes a shuffle once the driver has collected its garbage.
              System.gc();
              Thread.sleep(5000);
              samples.add(new ArrayList<>());
              for (long pid : pids) {
                samples.get(samples.size() - 1).add(Held.by(pid, folder.resolve("histogram")));
              }
              done.release();
            }
          };
      cluster.measure(() -> run(cluster, check, done)).wasAllOnRdma();

      System.out.println("Held by the driver and the executors: " + samples);
      for (int process = 0; process < pids.size(); process++) {
        Held early = samples.get(0).get(process);
        Held late = samples.get(1).get(process);
        // One of anything for each batch would be 2,000.
        assertThat(late.descriptors).isLessThan(early.descriptors + 50);
        assertThat(late.ourThreads).isLessThan(early.ourThreads + 20);
        assertThat(late.mappings).isLessThan(early.mappings + 200);
        assertThat(late.ourHeapBytes).isLessThan(early.ourHeapBytes + 16_000);
        if (process > 0) {
          // The driver's also holds the history that Spark keeps for its UI.
          assertThat(late.heapBytes).isLessThan(early.heapBytes + 2_000_000);
        }
      }
      cluster.assertNothingLeaks();
    }
  }

  private void run(Cluster cluster, VoidFunction2<Dataset<Row>, Long> check, Semaphore done) {
    try {
      StreamingQuery query =
          Workload.range(cluster.spark, 0)
              .sparkSession()
              .readStream()
              .format("rate-micro-batch")
              .option("rowsPerBatch", ROWS)
              .option("numPartitions", 2)
              .load()
              .repartition(2, col("value"))
              .writeStream()
              .option("checkpointLocation", folder + "/checkpoints")
              .foreachBatch(check)
              .start();
      while (!done.tryAcquire(2, 1, TimeUnit.SECONDS)) {
        assertThat(query.awaitTermination(1)).isFalse();
      }
      query.stop();
    } catch (Exception e) {
      throw new AssertionError(e);
    }
  }
}
