package io.rdmashuffle.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.sum;

import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.commons.io.IOUtils;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/** Runs a sort and a join, checks both, and says which transport carried the shuffle. */
public final class Demo {
  private static final int ROWS = 100_000;
  private static final int CUSTOMERS = 1_000;
  private static final int PARTITIONS = 6;

  /** Has no factor in common with ROWS, so multiplying by it permutes the keys. */
  private static final long SCRAMBLE = 7_919;

  private Demo() {}

  /** Fails unless all remote bytes went over RDMA, or the one argument is {@code --allow-tcp}. */
  public static void main(String[] arguments) throws IOException, TimeoutException {
    System.out.println("Starting Spark");
    try (SparkSession session =
        SparkSession.builder()
            .appName("RDMA Shuffle demo")
            .config("spark.sql.autoBroadcastJoinThreshold", -1)
            .config("spark.sql.shuffle.partitions", PARTITIONS)
            .config("spark.sql.adaptive.coalescePartitions.enabled", false)
            .config("spark.scheduler.minRegisteredResourcesRatio", 1)
            .config("spark.scheduler.maxRegisteredResourcesWaitingTime", "5min")
            .config("spark.cores.max", 2)
            .getOrCreate()) {
      JavaSparkContext spark = JavaSparkContext.fromSparkContext(session.sparkContext());
      TaskTotals totals = new TaskTotals();
      spark.sc().addSparkListener(totals);
      sort(spark);
      join(session);
      spark.sc().listenerBus().waitUntilEmpty();
      report(
          ExecutorReport.collect(spark, 2),
          totals.remoteBytes.get(),
          List.of(arguments).contains("--allow-tcp") || spark.isLocal(),
          spark.isLocal());
      if (spark.sc().uiWebUrl().isDefined() && !spark.isLocal()) {
        checkTab(spark.sc().uiWebUrl().get());
      }
    }
  }

  private static void sort(JavaSparkContext spark) {
    System.out.printf("Sorting %,d rows%n", ROWS);
    List<Long> keys =
        spark
            .parallelize(IntStream.range(0, PARTITIONS).boxed().toList(), PARTITIONS)
            .flatMapToPair(
                part ->
                    LongStream.iterate(part, row -> row < ROWS, row -> row + PARTITIONS)
                        .mapToObj(row -> new Tuple2<>(row * SCRAMBLE % ROWS, "row " + row))
                        .iterator())
            .sortByKey()
            .keys()
            .collect();
    check(
        keys.equals(LongStream.range(0, ROWS).boxed().toList()),
        "every key is there once, in order");
  }

  private static void join(SparkSession session) {
    System.out.printf("Joining %,d orders with %,d customers%n", ROWS, CUSTOMERS);
    Dataset<Row> orders =
        session
            .range(0, ROWS, 1, PARTITIONS)
            .select(col("id").as("amount"), col("id").mod(CUSTOMERS).as("customer"));
    Dataset<Row> customers =
        session
            .range(0, CUSTOMERS, 1, 2)
            .select(col("id").as("customer"), col("id").multiply(2).as("rate"));
    Row result =
        orders
            .join(customers, "customer")
            .agg(count("*"), sum(col("amount").multiply(col("rate"))))
            .first();
    long expected =
        LongStream.range(0, ROWS).map(amount -> amount * (amount % CUSTOMERS * 2)).sum();
    check(
        result.getLong(0) == ROWS && result.getLong(1) == expected,
        "the row count and the total match");
  }

  private static void report(
      List<ExecutorReport> executors, long remoteBytes, boolean allowTcp, boolean local) {
    System.out.printf("%n%-10s %8s %14s %14s%n", "Executor", "Pid", "RDMA bytes", "TCP bytes");
    for (ExecutorReport executor : executors) {
      System.out.printf(
          "%-10s %8d %,14d %,14d%n",
          executor.executorId(),
          executor.pid(),
          executor.metrics().get("rdmaBytesRead"),
          executor.metrics().get("tcpBytesRead"));
      executor
          .metrics()
          .forEach(
              (name, value) -> {
                if (name.startsWith("fallbackBytes.") && value > 0) {
                  System.out.printf("  %s: %,d%n", name, value);
                }
              });
    }
    long rdmaBytes = ExecutorReport.sum(executors, "rdmaBytesRead");
    long tcpBytes = ExecutorReport.sum(executors, "tcpBytesRead");
    System.out.printf("Spark itself counted %,d remote bytes%n", remoteBytes);
    check(
        rdmaBytes + tcpBytes == remoteBytes && (local || remoteBytes > 0),
        "the counters account for all of them");
    if (!allowTcp) {
      check(tcpBytes == 0, "all of them crossed RDMA");
    }
  }

  private static void checkTab(String ui) throws IOException {
    String tab = IOUtils.toString(URI.create(ui + "/rdma/"), UTF_8);
    check(tab.contains(">Executors (2)"), "the UI's RDMA tab lists both executors");
  }

  private static void check(boolean holds, String claim) {
    if (!holds) {
      throw new IllegalStateException("It is not true that " + claim);
    }
    System.out.println("  checked: " + claim);
  }
}
