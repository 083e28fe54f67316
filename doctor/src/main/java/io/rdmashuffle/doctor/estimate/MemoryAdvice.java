package io.rdmashuffle.doctor.estimate;

import io.rdmashuffle.doctor.SparkUnits;
import io.rdmashuffle.doctor.estimate.Event.Field;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The settings under which an application's map output would all be pinned, and so READ.
 *
 * @param outputBytes the most that one executor would hold for running stages
 * @param settings none if that is more than the executor's heap, which few hosts could spare
 */
record MemoryAdvice(long outputBytes, Map<String, String> settings) {
  private static final long MIB = 1 << 20;

  static MemoryAdvice of(long outputBytes, Event environment) {
    Map<String, String> settings = new LinkedHashMap<>();
    long heapMib = mib(environment.text(Field.MEMORY), 1024);
    // A tenth more, for offset tables and uneven executors, in steps of 64 MiB.
    long budgetMib = (outputBytes / 10 * 11 / MIB / 64 + 1) * 64;
    if (outputBytes > 0 && outputBytes / MIB <= heapMib) {
      settings.put("spark.shuffle.rdma.maxPinnedMemory", budgetMib + "m");
      if (environment.text(Field.MASTER).matches("yarn.*|k8s://.*")) {
        long poolMib = (long) Math.min(1024, 64 * number(environment.text(Field.CORES), 1));
        double factor = number(environment.text(Field.OVERHEAD_FACTOR), 0.1);
        long overheadMib =
            mib(environment.text(Field.OVERHEAD), Math.max(384, (long) (heapMib * factor)));
        // The plugin leaves a quarter of a container's spare memory alone.
        settings.put(
            "spark.executor.memoryOverhead", overheadMib + (budgetMib + poolMib) * 4 / 3 + "m");
      }
    }
    return new MemoryAdvice(outputBytes, settings);
  }

  /** A log has references such as ${env:HEAP} as they were written. */
  private static long mib(String size, long otherwise) {
    String text = size.strip();
    try {
      return SparkUnits.parseBytes(text.matches("\\d+") ? text + "m" : text) / MIB;
    } catch (IllegalArgumentException | ArithmeticException e) {
      return otherwise;
    }
  }

  private static double number(String text, double otherwise) {
    return text.strip().matches("\\d*\\.?\\d+") ? Double.parseDouble(text) : otherwise;
  }
}
