package io.rdmashuffle.spark;

import io.rdmashuffle.demo.ExecutorReport;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/**
 * Shuffles among two executors, and again once a third has joined. Each sends each other the same
 * number of bytes. It prints "EXECUTORS ID RDMA_BYTES TCP_BYTES", with the totals so far.
 */
public final class GrowingJob {
  private static final int VALUE_BYTES = 200_000;

  private GrowingJob() {}

  public static void main(String[] arguments) throws InterruptedException {
    try (JavaSparkContext spark = new JavaSparkContext(new SparkConf())) {
      shuffle(spark, 2);
      shuffle(spark, 3);
    }
  }

  private static void shuffle(JavaSparkContext spark, int executors) throws InterruptedException {
    Instant deadline = Instant.now().plus(Duration.ofMinutes(15));
    while (spark.sc().getExecutorIds().size() < executors && Instant.now().isBefore(deadline)) {
      Thread.sleep(500);
    }
    // A barrier stage, so every executor is up and idle afterwards, and takes one task of each
    // stage.
    ExecutorReport.collect(spark, executors);
    long bytes =
        spark
            .parallelize(Collections.nCopies(executors, 0), executors)
            .flatMapToPair(
                map ->
                    IntStream.range(0, executors)
                        .mapToObj(key -> new Tuple2<>(key, new byte[VALUE_BYTES]))
                        .iterator())
            .partitionBy(new HashPartitioner(executors))
            .map(row -> (long) row._2().length)
            .reduce(Long::sum);
    if (bytes != (long) executors * executors * VALUE_BYTES) {
      throw new AssertionError(bytes + " bytes arrived");
    }
    for (ExecutorReport report : ExecutorReport.collect(spark, executors)) {
      System.out.printf(
          "%d %s %d %d%n",
          executors,
          report.executorId(),
          report.metrics().get("rdmaBytesRead"),
          report.metrics().get("tcpBytesRead"));
    }
  }
}
