package io.rdmashuffle.spark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * What stock Spark computes for each workload. Kept in a file, since the guest is slow to repeat
 * it.
 */
final class StockResults {
  private static final Path FILE =
      Cluster.MODULE.resolve("target/" + Cluster.FLAVOUR + "/stock-results");
  private static final Path WORKLOADS =
      Cluster.MODULE.resolve("target/test-classes/io/rdmashuffle/spark/Workload.class");

  private StockResults() {}

  /** Call it while no other Spark runs in this JVM. */
  static Map<String, String> load() throws IOException {
    if (!Files.exists(FILE)
        || Files.getLastModifiedTime(FILE).compareTo(Files.getLastModifiedTime(WORKLOADS)) < 0) {
      try (JavaSparkContext spark =
          new JavaSparkContext(
              Cluster.conf("spark.master=local[2]", "spark.shuffle.manager=sort"))) {
        Files.write(
            FILE,
            Stream.of(Workload.values())
                .map(workload -> workload + "=" + workload.run(spark))
                .toList());
      }
    }
    return Files.readAllLines(FILE).stream()
        .map(line -> line.split("=", 2))
        .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
  }
}
