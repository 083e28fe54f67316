package io.rdmashuffle.spark.report;

import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import io.rdmashuffle.spark.compat.Loggers;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Sizes;
import io.rdmashuffle.transport.api.Version;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.commons.collections4.map.LRUMap;
import org.apache.spark.metrics.source.Source;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * An application's figures, and their totals as the driver's own metrics source. For any thread.
 */
public final class ClusterStats implements Source {
  /** Only a report that crossed its executor's removal needs to be told from a new one. */
  private static final int MAX_REMOVED = 4096;

  /** As many as Spark's own tabs keep by default. */
  private static final int MAX_LISTED = 1000;

  private static final Logger LOG = Loggers.of(ClusterStats.class);

  private final MetricRegistry registry = new MetricRegistry();
  private final Map<String, ExecutorStats> live = new HashMap<>();
  private final Map<String, Map<String, Long>> countsByExecutor = new HashMap<>();
  private final Set<String> removed = Collections.newSetFromMap(new LRUMap<>(MAX_REMOVED));
  private final Map<String, Long> totals = new TreeMap<>();
  private final Map<List<Integer>, StageTraffic> stages = new LRUMap<>(MAX_LISTED);
  private final Map<Long, StageTraffic> queries = new LRUMap<>(MAX_LISTED);
  private final Timeline timeline;
  private @Nullable ExecutorStats shortest;

  public ClusterStats(long startMillis) {
    timeline = new Timeline(startMillis);
    for (String name : Counts.ALL) {
      registry.register(name, (Gauge<Long>) () -> total(name));
    }
    for (String name : List.of("pinnedBytes", "connections", "errors")) {
      registry.register(name, (Gauge<Long>) () -> sumOverExecutors(name));
    }
    registry.register("executorsWithoutRdma", (Gauge<Long>) this::executorsWithoutRdma);
  }

  /**
   * Returns how long that executor should wait: the driver hears at most about 100 reports a
   * second.
   */
  public synchronized long add(ExecutorStats latest) {
    String id = latest.executorId();
    if (!removed.contains(id)) {
      ExecutorStats earlier = live.put(id, latest);
      if (addsUpItsOwnTasks(id)) {
        Map<String, Long> growth = new HashMap<>();
        Counts.ALL.forEach(
            name -> growth.put(name, latest.get(name) - (earlier == null ? 0 : earlier.get(name))));
        count(id, growth, System.currentTimeMillis());
      }
      if (latest.get(ExecutorStats.PIN_SHORTFALL)
          > (shortest == null ? 0 : shortest.get(ExecutorStats.PIN_SHORTFALL))) {
        shortest = latest;
      }
    }
    return Math.max(500, 10L * live.size());
  }

  /** An executor of release 0.1.0, which names no release, sends nothing with its tasks. */
  synchronized boolean addsUpItsOwnTasks(String executorId) {
    ExecutorStats executor = live.get(executorId);
    return executor != null && executor.release().isEmpty();
  }

  synchronized void count(String executorId, Map<String, Long> counts, long timeMillis) {
    count(counts, timeMillis);
    if (!removed.contains(executorId)) {
      Counts.add(counts, countsByExecutor.computeIfAbsent(executorId, id -> new HashMap<>()));
    }
  }

  synchronized void count(Map<String, Long> counts, long timeMillis) {
    Counts.add(counts, totals);
    timeline.add(Counts.byTransport(counts), timeMillis);
  }

  /** Its counts are in the totals already. */
  synchronized void list(StageTraffic stage) {
    stages.merge(List.of(stage.stage(), stage.attempt()), stage, ClusterStats::sum);
    if (stage.query() >= 0) {
      queries.merge(stage.query(), stage, ClusterStats::sum);
    }
  }

  private static StageTraffic sum(StageTraffic earlier, StageTraffic later) {
    return earlier.plus(later.counts(), later.timeMillis());
  }

  /** Its bytes stay in the totals. */
  public synchronized void remove(String executorId) {
    removed.add(executorId);
    live.remove(executorId);
    countsByExecutor.remove(executorId);
  }

  synchronized long total(String name) {
    return Counts.get(totals, name);
  }

  synchronized long sumOverExecutors(String name) {
    return live.values().stream().mapToLong(executor -> executor.get(name)).sum();
  }

  private synchronized long executorsWithoutRdma() {
    return live.values().stream().filter(executor -> !executor.trouble().isEmpty()).count();
  }

  /** The byte counts that are not zero. */
  public synchronized Map<String, Long> bytes() {
    Map<String, Long> bytes = new TreeMap<>(totals);
    bytes.keySet().retainAll(Counts.BYTES);
    bytes.values().removeIf(count -> count == 0);
    return bytes;
  }

  private synchronized String pinAdvice() {
    return shortest == null
        ? ""
        : "Map output was pushed because it did not fit the pin budget of %s. Executor %s lacked the most, %s. %s"
            .formatted(
                Sizes.format(shortest.get(ExecutorStats.PIN_BUDGET)),
                shortest.executorId(),
                Sizes.format(shortest.get(ExecutorStats.PIN_SHORTFALL)),
                shortest.pinAdvice());
  }

  /** The last word on an application, for its log. */
  public void logTotals() {
    Map<String, Long> bytes = bytes();
    String figures =
        "The shuffle moved %s over RDMA (%s of it pushed) and %s over TCP"
            .formatted(
                Sizes.format(Counts.get(bytes, Counts.RDMA)),
                Sizes.format(Counts.get(bytes, Counts.PUSHED)),
                Sizes.format(Counts.get(bytes, Counts.TCP)));
    // What a session asked for is no cause for a warning.
    Long wanted = bytes.remove(Counts.nameOf(FallbackReason.MODE_OFF));
    if (Counts.get(bytes, Counts.TCP) - (wanted == null ? 0 : wanted)
        > Counts.get(bytes, Counts.RDMA)) {
      FallbackReason main = Counts.reasons(bytes).get(0);
      LOG.warn("{}, mostly for the reason {}. {}", figures, main.label(), main.fix());
    } else {
      LOG.info("{}", (figures + ". " + pinAdvice()).strip());
    }
  }

  public synchronized Roster roster() {
    return new Roster(
        Version.NUMBER,
        pinAdvice(),
        live.values().stream()
            .map(one -> one.with(countsByExecutor.getOrDefault(one.executorId(), Map.of())))
            .sorted(
                Comparator.comparing((ExecutorStats executor) -> executor.trouble().isEmpty())
                    .thenComparingLong(executor -> -executor.get(Counts.TCP))
                    .thenComparingInt(executor -> executor.executorId().length())
                    .thenComparing(ExecutorStats::executorId))
            .toList());
  }

  public Snapshot snapshot() {
    return snapshot(Map.of(), roster());
  }

  /** {@code finalTotals} replace those of the same names. */
  synchronized Snapshot snapshot(Map<String, Long> finalTotals, Roster roster) {
    Map<String, Long> all = new TreeMap<>(totals);
    all.putAll(finalTotals);
    return new Snapshot(
        all,
        timeline.periodMillis(),
        timeline.bars(),
        queries.values().stream()
            .sorted(Comparator.comparingLong(StageTraffic::query).reversed())
            .toList(),
        stages.values().stream()
            .sorted(
                Comparator.comparingInt(StageTraffic::stage)
                    .thenComparingInt(StageTraffic::attempt)
                    .reversed())
            .toList(),
        roster);
  }

  @Override
  public String sourceName() {
    return "rdmaShuffleCluster";
  }

  @Override
  public MetricRegistry metricRegistry() {
    return registry;
  }
}
