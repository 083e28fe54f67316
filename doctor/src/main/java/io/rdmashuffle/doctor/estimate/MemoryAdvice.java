package io.rdmashuffle.doctor.estimate;

import io.rdmashuffle.transport.api.Host;
import io.rdmashuffle.transport.api.Key;
import io.rdmashuffle.transport.api.Settings;
import io.rdmashuffle.transport.api.UnavailableException;
import io.rdmashuffle.transport.memory.MemoryPlan;
import io.rdmashuffle.transport.memory.ProcessLimits;
import java.net.InetAddress;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The settings under which an application's map output would all be pinned, and so READ.
 *
 * @param outputBytes the most that one executor would hold for running stages
 * @param settings none if it fits as it is, or if it is more than the heap, which few hosts could
 *     spare
 */
record MemoryAdvice(long outputBytes, Map<String, String> settings) {
  private static final long MIB = 1 << 20;
  private static final long STEP_MIB = 64;
  private static final String OVERHEAD = "spark.executor.memoryOverhead";

  /** {@code isFetched} is false if no block of it could cross a card. */
  static MemoryAdvice of(long outputBytes, boolean isFetched, LoggedSettings logged) {
    try {
      boolean mayGain =
          isFetched
              && outputBytes >= STEP_MIB * MIB
              && !logged.text("spark.master", "").matches("local(\\[.*)?");
      return new MemoryAdvice(outputBytes, mayGain ? settingsFor(outputBytes, logged) : Map.of());
    } catch (IllegalArgumentException | ArithmeticException | UnavailableException e) {
      // Advice from a guess at a size could be less than is there.
      return new MemoryAdvice(outputBytes, Map.of());
    }
  }

  private static Map<String, String> settingsFor(long outputBytes, LoggedSettings logged)
      throws UnavailableException {
    Settings ours = logged.ours().settings();
    long heapMib = logged.mib("spark.executor.memory").orElse(1024L);
    boolean hasContainer = logged.text("spark.master", "").matches("yarn.*|k8s://.*");
    long overheadMib = overheadMib(heapMib, logged);
    int cores = logged.number("spark.executor.cores").orElse(1.0).intValue();
    long budgetNow =
        plan(ours, hasContainer ? overheadMib / 4 : heapMib / 2, cores).pinBudgetBytes();
    // A tenth more, for offset tables and uneven executors.
    long budgetMib = (outputBytes / 10 * 11 / MIB / STEP_MIB + 1) * STEP_MIB;
    Map<String, String> settings = new LinkedHashMap<>();
    if (outputBytes > budgetNow && outputBytes / MIB <= heapMib) {
      settings.put(ours.nameOf(Key.MAX_PINNED_MEMORY), budgetMib + "m");
      if (hasContainer) {
        long poolMib = plan(ours, Integer.MAX_VALUE, cores).poolBytes() / MIB;
        // The job needs what it has, and the plugin leaves a quarter of what is added alone.
        settings.put(OVERHEAD, overheadMib + (budgetMib + poolMib) * 4 / 3 + "m");
      }
    }
    return settings;
  }

  private static MemoryPlan plan(Settings ours, long allowanceMib, int cores)
      throws UnavailableException {
    return MemoryPlan.derive(
        ours,
        new Host(InetAddress.getLoopbackAddress(), allowanceMib * MIB, cores),
        new ProcessLimits(ProcessLimits.NONE, ProcessLimits.NONE));
  }

  /** What YARN or Kubernetes gives an executor now. */
  private static long overheadMib(long heapMib, LoggedSettings logged) {
    double factor = 0.1;
    if (logged.text("spark.master", "").startsWith("k8s")) {
      boolean isJvm = !logged.text("spark.kubernetes.resource.type", "").matches("python|r");
      factor = logged.number("spark.kubernetes.memoryOverheadFactor").orElse(isJvm ? 0.1 : 0.4);
    }
    long byFactor = (long) ((double) heapMib * logged.number(OVERHEAD + "Factor").orElse(factor));
    return logged
        .mib(OVERHEAD, "spark.yarn.executor.memoryOverhead")
        .orElse(Math.max(byFactor, logged.mib("spark.executor.minMemoryOverhead").orElse(384L)));
  }
}
