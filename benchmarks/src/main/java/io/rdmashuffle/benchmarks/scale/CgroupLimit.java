package io.rdmashuffle.benchmarks.scale;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.apache.spark.SparkConf;

/**
 * Measures what a job needs under stock Spark, then runs it with and without the plugin under a
 * cgroup limit just above that. The script's stand-in for {@code java} makes each executor's
 * cgroup.
 */
public final class CgroupLimit {
  private static final Records JOB = new Records(16, 128);
  private static final int MARGIN_PERCENT = 2;

  private CgroupLimit() {}

  public static void main(String[] arguments) throws IOException, TimeoutException {
    Claims claims = new Claims();
    long needed = run(false, "max", claims);
    String limit = Long.toString(needed * (100 + MARGIN_PERCENT) / 100);
    run(false, limit, claims);
    run(true, limit, claims);
    claims.exit();
  }

  /** Returns the larger executor's peak. */
  private static long run(boolean rdma, String limit, Claims claims)
      throws IOException, TimeoutException {
    System.out.printf("%n%s, memory.max=%s%n", rdma ? "RDMA Shuffle" : "Stock Spark", limit);
    try (Cluster cluster = new Cluster(rdma, new SparkConf().setExecutorEnv("MEMORY_MAX", limit))) {
      long peak =
          Collections.max(cluster.run(JOB, CgroupLimit::unreclaimableBytes, claims).values());
      System.out.printf("Unreclaimable memory of an executor peaked at %,d bytes%n", peak);
      for (long pid : cluster.pids) {
        if (rdma) {
          System.out.println(Cluster.startUpLine(pid));
        }
        List<String> events = read(pid, "memory.events");
        if (!limit.equals("max")) {
          claims.check(
              field(events, "max") > 0 && field(events, "oom_kill") == 0,
              "process %d met the limit (%,d times) and was not killed"
                  .formatted(pid, field(events, "max")));
        }
      }
      return peak;
    }
  }

  /** The guest has no swap. Pinned map output would come on top, but only in the plugin's run. */
  private static long unreclaimableBytes(long pid) {
    List<String> stat = read(pid, "memory.stat");
    return field(stat, "anon")
        + field(stat, "shmem")
        + field(stat, "kernel")
        - field(stat, "slab_reclaimable");
  }

  private static List<String> read(long pid, String file) {
    try {
      return Files.readAllLines(Path.of("/sys/fs/cgroup/executor-" + pid, file));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static long field(List<String> lines, String name) {
    String prefix = name + " ";
    return Long.parseLong(
        lines.stream()
            .filter(line -> line.startsWith(prefix))
            .findFirst()
            .orElseThrow()
            .substring(prefix.length()));
  }
}
