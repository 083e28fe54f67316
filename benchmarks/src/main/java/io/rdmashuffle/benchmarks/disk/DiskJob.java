package io.rdmashuffle.benchmarks.disk;

import io.rdmashuffle.benchmarks.jobs.Contenders;
import io.rdmashuffle.benchmarks.jobs.SwitchingShuffleManager;
import io.rdmashuffle.benchmarks.report.Figure;
import io.rdmashuffle.benchmarks.report.Report;
import io.rdmashuffle.demo.ExecutorReport;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/**
 * A whole Spark job whose shuffle is three times the executors' cache, in blocks of 5 KB of noise.
 */
public final class DiskJob {
  private static final int EXECUTORS = 2;
  private static final int SLOTS = 32;
  private static final int MAPS = Report.QUICK ? 16 : 48;
  private static final int PARTITIONS = 800;
  private static final int RECORD_BYTES = 5000;
  private static final Disk DISK = Disk.HARD.slowedBy(2);

  /** Record n is the stretch that starts at byte n: distinct, and cheap on an emulated CPU. */
  private static final byte[] NOISE = new byte[MAPS * PARTITIONS + RECORD_BYTES];

  static {
    new Random(1).nextBytes(NOISE);
  }

  private DiskJob() {}

  public static void main(String[] unused) throws IOException, InterruptedException {
    String jvm =
        "-Xms512m -XX:+AlwaysPreTouch -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Dbenchmark.quick="
            + Report.QUICK;
    SparkConf conf =
        new SparkConf()
            .setMaster("local-cluster[%d,%d,512]".formatted(EXECUTORS, SLOTS))
            .set("spark.shuffle.manager", SwitchingShuffleManager.class.getName())
            .set("spark.executor.memory", "512m")
            .set("spark.executor.extraJavaOptions", jvm)
            .set("spark.cores.max", "" + EXECUTORS * SLOTS)
            .set("spark.scheduler.minRegisteredResourcesRatio", "1")
            .set("spark.scheduler.maxRegisteredResourcesWaitingTime", "5min")
            .set("spark.task.maxFailures", "1")
            .set("spark.ui.enabled", "false")
            .set("spark.shuffle.readHostLocalDisk", "false")
            // The executors can't see a limit that comes after their start.
            .set("spark.shuffle.rdma.maxPinnedMemory", "0");
    try (JavaSparkContext spark = new JavaSparkContext(conf)) {
      List<Long> pids = reports(spark).stream().map(ExecutorReport::pid).toList();
      List<String> contenders = List.of(Contenders.STOCK, Contenders.PLUGIN);
      contenders.forEach(contender -> shuffle(spark, contender, MAPS / 4));
      Guest guest = new Guest(pids);
      guest.limitReads(DISK);
      String title = "a whole job, on " + DISK.name();
      Figure seconds = new Figure(title, "seconds");
      Figure reads = new Figure(title, "disk reads");
      long pushedBefore = ExecutorReport.sum(reports(spark), "pushedBytesRead");
      for (String contender : contenders) {
        guest.limitCache((long) MAPS * PARTITIONS * RECORD_BYTES / 3);
        Disk.Work before = guest.diskWork();
        long start = System.nanoTime();
        shuffle(spark, contender, MAPS);
        seconds.add(contender, (double) (System.nanoTime() - start) / 1e9);
        reads.add(contender, (double) guest.diskWork().since(before).requests());
      }
      List<ExecutorReport> after = reports(spark);
      if (ExecutorReport.sum(after, "pushedBytesRead") == pushedBefore
          || ExecutorReport.sum(after, "tcpBytesRead") > 0) {
        throw new IOException("the plugin's blocks were not all pushed: " + after);
      }
      Report report = new Report("disk-job", "", "Spark " + spark.version() + ", in a guest");
      report.chart(seconds);
      report.chart(reads);
      System.out.printf(
          "The plugin itself counted %,d disk reads%n", ExecutorReport.sum(after, "diskReads"));
      report.atLeast("speed over stock's", seconds.ratio(Contenders.STOCK, Contenders.PLUGIN), 1);
      report.write();
    }
  }

  private static List<ExecutorReport> reports(JavaSparkContext spark) {
    return ExecutorReport.collect(spark, EXECUTORS * SLOTS);
  }

  /** Checks that every record arrives once, and intact. */
  private static void shuffle(JavaSparkContext spark, String contender, int maps) {
    spark.setLocalProperty(SwitchingShuffleManager.CONTENDER, contender);
    List<Integer> intact =
        spark
            .parallelize(IntStream.range(0, maps * PARTITIONS).boxed().toList(), maps)
            .mapToPair(number -> new Tuple2<>(number, recordOf(number)))
            .partitionBy(new HashPartitioner(PARTITIONS))
            .map(record -> Arrays.equals(record._2(), recordOf(record._1())) ? record._1() : -1)
            .collect();
    if (!intact.stream()
        .sorted()
        .toList()
        .equals(IntStream.range(0, maps * PARTITIONS).boxed().toList())) {
      throw new IllegalStateException(contender + " lost or changed records");
    }
  }

  private static byte[] recordOf(int number) {
    return Arrays.copyOfRange(NOISE, number, number + RECORD_BYTES);
  }
}
