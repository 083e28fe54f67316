package io.rdmashuffle.spark;

import java.util.HashSet;
import java.util.Set;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.SparkSession;

/**
 * An application that knows nothing of the plugin, and fails on a wrong result. Under dynamic
 * allocation it reads its shuffle again once the executors that wrote it have gone.
 */
public final class SubmittedJob {
  private static final long ROWS = 100_000;

  private SubmittedJob() {}

  public static void main(String[] unused) throws Exception {
    try (SparkSession session = SparkSession.builder().getOrCreate()) {
      JavaRDD<Long> shuffled = session.range(0, ROWS, 1, 4).repartition(6).javaRDD();
      Set<Long> sums = new HashSet<>(Set.of(shuffled.reduce(Long::sum)));
      if (session.sparkContext().getConf().getBoolean("spark.dynamicAllocation.enabled", false)) {
        for (int polls = 0; !session.sparkContext().getExecutorIds().isEmpty(); polls++) {
          if (polls == 600) {
            throw new IllegalStateException("idle executors were not removed");
          }
          Thread.sleep(100);
        }
        sums.add(shuffled.reduce(Long::sum));
      }
      if (!sums.equals(Set.of(ROWS * (ROWS - 1) / 2))) {
        throw new IllegalStateException("wrong sums: " + sums);
      }
    }
  }
}
