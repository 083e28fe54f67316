package io.rdmashuffle.benchmarks.scale;

import io.rdmashuffle.testing.Processes;
import io.rdmashuffle.testing.TestDevice;
import io.rdmashuffle.transport.api.Sizes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.SparkConf;

/** A Spark job whose map output is far larger than its executors may pin. */
public final class PinLimit {
  private static final int TIMES_THE_BUDGET = 20;

  private PinLimit() {}

  /** Arguments: maps, records in each, and the memlock limit in force in MiB, if one was set. */
  public static void main(String[] arguments) throws IOException, TimeoutException {
    Records job = new Records(Integer.parseInt(arguments[0]), Integer.parseInt(arguments[1]));
    Claims claims = new Claims();
    try (Cluster cluster = new Cluster(true, new SparkConf())) {
      // The simulated device keeps its own peak, so it needs no sampling.
      Map<Long, Long> sampled =
          cluster.run(job, pid -> Processes.status(pid, "VmPin") << 10, claims);
      long budgets = 0;
      for (Map.Entry<Long, Long> executor : sampled.entrySet()) {
        long pid = executor.getKey();
        String line = Cluster.startUpLine(pid);
        long pool = sizeBefore("of buffers", line);
        long budget = sizeBefore("of map output", line);
        long peak =
            TestDevice.isSimulated()
                ? TestDevice.status(pid).getOrDefault("pinned_peak", 0L)
                : executor.getValue();
        budgets += budget;
        System.out.printf(
            "%s%nIt pinned at most %,d KiB; budget plus pool is %,d KiB%n",
            line, peak >> 10, (budget + pool) >> 10);
        claims.check(
            peak > 0 && peak <= budget + pool,
            "pinned memory stayed within the budget plus the pool");
        if (arguments.length > 2) {
          claims.check(isUnprivileged(pid), "it is not root, and has no capability");
          claims.check(
              line.contains("The memlock limit is " + arguments[2] + " MiB: raise it")
                  && line.contains("read in place"),
              "it names the limit, and what raising it would gain");
        }
      }
      System.out.printf(
          "The shuffle is %.1f times the executors' budgets together, %s%n",
          (double) job.sizeBytes() / budgets, Sizes.format(budgets));
      claims.check(
          job.sizeBytes() >= TIMES_THE_BUDGET * budgets,
          "that is at least " + TIMES_THE_BUDGET + " times");
    }
    claims.exit();
  }

  private static long sizeBefore(String words, String line) {
    Matcher size = Pattern.compile("([\\d.]+) (\\w+) " + words).matcher(line);
    if (!size.find()) {
      throw new IllegalStateException("no size before '" + words + "' in: " + line);
    }
    int unit = List.of("B", "KiB", "MiB", "GiB").indexOf(size.group(2));
    return (long) (Double.parseDouble(size.group(1)) * (1L << (10 * unit)));
  }

  private static boolean isUnprivileged(long pid) throws IOException {
    List<String> status = Files.readAllLines(Path.of("/proc/" + pid + "/status"));
    return status.stream()
            .filter(line -> line.matches("Uid:(\\s+[1-9]\\d*){4}|CapEff:\\s+0+"))
            .count()
        == 2;
  }
}
