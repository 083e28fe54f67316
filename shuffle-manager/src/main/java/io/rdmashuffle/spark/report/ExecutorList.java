package io.rdmashuffle.spark.report;

import io.rdmashuffle.spark.messages.Message;
import io.rdmashuffle.transport.api.Status;
import io.rdmashuffle.transport.files.DiskUse;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.commons.collections4.map.LRUMap;

/**
 * An application's executors: the live ones, and the latest to have left. For one thread at a time.
 */
final class ExecutorList {
  private static final int MAX_DEPARTED = 1000;

  private final Map<String, Message.Report> live = new HashMap<>();
  private final Map<String, Counts> countsOfLive = new HashMap<>();

  /** Empty for one that never reported. A report can cross its executor's removal. */
  private final Map<String, Optional<ExecutorStats>> departed = new LRUMap<>(MAX_DEPARTED);

  private final Map<String, Long> diskUseOfDeparted = new HashMap<>();

  /** Says whether that executor is live. */
  boolean add(Message.Report report) {
    boolean isLive = !departed.containsKey(report.executorId());
    if (isLive) {
      live.put(report.executorId(), report);
    }
    return isLive;
  }

  void count(String executorId, Counts counts) {
    if (!departed.containsKey(executorId)) {
      countsOfLive.merge(executorId, counts, Counts::plus);
    }
  }

  void remove(String executorId) {
    Optional<ExecutorStats> last =
        Optional.ofNullable(live.remove(executorId)).map(report -> statsOf(report, true));
    departed.putIfAbsent(executorId, last);
    countsOfLive.remove(executorId);
    for (DiskUse use : DiskUse.values()) {
      last.ifPresent(
          stats -> diskUseOfDeparted.merge(use.label(), stats.get(use.label()), Long::sum));
    }
  }

  private ExecutorStats statsOf(Message.Report report, boolean hasLeft) {
    return ExecutorStats.of(
        report, countsOfLive.getOrDefault(report.executorId(), new Counts()), hasLeft);
  }

  int liveCount() {
    return live.size();
  }

  long countLive(Predicate<Message.Report> condition) {
    return live.values().stream().filter(condition).count();
  }

  long withoutRdma() {
    return countLive(executor -> executor.status() instanceof Status.Down);
  }

  /** Over the live ones, except that what was read from disk stays in its sum. */
  long sum(String gauge) {
    return diskUseOfDeparted.getOrDefault(gauge, 0L)
        + live.values().stream()
            .mapToLong(executor -> executor.gauges().getOrDefault(gauge, 0L))
            .sum();
  }

  /** The live ones first, and among them those in trouble. */
  List<ExecutorStats> all() {
    return Stream.concat(
            live.values().stream().map(report -> statsOf(report, false)),
            departed.values().stream().flatMap(Optional::stream))
        .sorted(
            Comparator.comparing(ExecutorStats::hasLeft)
                .thenComparing(executor -> executor.trouble().isEmpty())
                .thenComparingLong(executor -> -executor.get("tcpBytesRead"))
                .thenComparingInt(executor -> executor.executorId().length())
                .thenComparing(ExecutorStats::executorId))
        .toList();
  }
}
