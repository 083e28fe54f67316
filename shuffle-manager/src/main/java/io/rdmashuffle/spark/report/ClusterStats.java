package io.rdmashuffle.spark.report;

import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import io.rdmashuffle.spark.messages.Message;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Sizes;
import io.rdmashuffle.transport.api.Status;
import io.rdmashuffle.transport.api.Version;
import io.rdmashuffle.transport.files.DiskUse;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.commons.collections4.map.LRUMap;
import org.apache.spark.metrics.source.Source;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An application's figures, and their totals as the driver's own metrics source. For any thread.
 */
public final class ClusterStats implements Source {
  /** Only a report that crossed its executor's removal needs to be told from a new one. */
  private static final int MAX_REMOVED = 4096;

  /** As many as Spark's own tabs keep by default. */
  private static final int MAX_LISTED = 1000;

  private static final Logger LOG = LoggerFactory.getLogger(ClusterStats.class);

  private final MetricRegistry registry = new MetricRegistry();
  private final Map<String, Message.Report> live = new HashMap<>();
  private final Map<String, Counts> countsByExecutor = new HashMap<>();
  private final Set<String> removed = Collections.newSetFromMap(new LRUMap<>(MAX_REMOVED));
  private final Map<List<Integer>, StageTraffic> stages = new LRUMap<>(MAX_LISTED);
  private final Map<Long, StageTraffic> queries = new LRUMap<>(MAX_LISTED);
  private final Timeline timeline;
  private Counts totals = new Counts();
  private @Nullable ExecutorStats shortest;

  public ClusterStats(long startMillis) {
    timeline = new Timeline(startMillis);
    for (String name : Counts.NAMES) {
      registry.register(name, (Gauge<Long>) () -> total(name));
    }
    for (String name : List.of("pinnedBytes", "connections", "errors")) {
      registry.register(name, (Gauge<Long>) () -> sumOverExecutors(name));
    }
    for (DiskUse use : DiskUse.values()) {
      registry.register(use.label(), (Gauge<Long>) () -> sumOverExecutors(use.label()));
    }
    registry.register("executorsWithoutRdma", (Gauge<Long>) this::executorsWithoutRdma);
  }

  /**
   * Returns how long that executor should wait: the driver hears at most about 100 reports a
   * second.
   */
  public synchronized Message.Pause add(Message.Report report) {
    if (!removed.contains(report.executorId())) {
      live.put(report.executorId(), report);
      ExecutorStats latest = ExecutorStats.of(report, new Counts());
      if (report.status() instanceof Status.Up
          && latest.get(ExecutorStats.PIN_SHORTFALL)
              > (shortest == null ? 0 : shortest.get(ExecutorStats.PIN_SHORTFALL))) {
        shortest = latest;
      }
    }
    return new Message.Pause(Math.max(500, 10L * live.size()));
  }

  synchronized void count(String executorId, Counts counts, long timeMillis) {
    count(counts, timeMillis);
    if (!removed.contains(executorId)) {
      countsByExecutor.merge(executorId, counts, Counts::plus);
    }
  }

  synchronized void count(Counts counts, long timeMillis) {
    totals = totals.plus(counts);
    timeline.add(counts.byTransport(), timeMillis);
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
    return totals.get(name);
  }

  synchronized long sumOverExecutors(String name) {
    return live.values().stream()
        .mapToLong(executor -> executor.gauges().getOrDefault(name, 0L))
        .sum();
  }

  private synchronized long executorsWithoutRdma() {
    return live.values().stream()
        .filter(executor -> executor.status() instanceof Status.Down)
        .count();
  }

  /** The byte counts that are not zero. */
  public synchronized Map<String, Long> bytes() {
    return totals.bytesByName();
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
  public synchronized void logTotals() {
    String figures =
        "The shuffle moved %s over RDMA (%s of it pushed) and %s over TCP"
            .formatted(
                Sizes.format(totals.rdmaBytes()),
                Sizes.format(totals.pushedBytes()),
                Sizes.format(totals.tcpBytes()));
    // What a session asked for, and a new executor's first blocks, are no cause for a warning.
    List<FallbackReason> faults =
        totals.reasons().stream()
            .filter(
                reason -> reason != FallbackReason.MODE_OFF && reason != FallbackReason.STARTING)
            .toList();
    if (faults.stream().mapToLong(totals::tcpBytes).sum() > totals.rdmaBytes()) {
      FallbackReason main = faults.get(0);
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
            .map(
                one ->
                    ExecutorStats.of(
                        one, countsByExecutor.getOrDefault(one.executorId(), new Counts())))
            .sorted(
                Comparator.comparing((ExecutorStats executor) -> executor.trouble().isEmpty())
                    .thenComparingLong(executor -> -executor.get("tcpBytesRead"))
                    .thenComparingInt(executor -> executor.executorId().length())
                    .thenComparing(ExecutorStats::executorId))
            .toList());
  }

  public Snapshot snapshot() {
    return snapshot(Map.of(), roster());
  }

  /** {@code finalTotals} replace those of the same names. */
  synchronized Snapshot snapshot(Map<String, Long> finalTotals, Roster roster) {
    Map<String, Long> all = totals.byName();
    all.putAll(finalTotals);
    return new Snapshot(
        Counts.named(all),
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
