package io.rdmashuffle.spark.report;

import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import io.rdmashuffle.spark.messages.Message;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Sizes;
import io.rdmashuffle.transport.api.Status;
import io.rdmashuffle.transport.api.Version;
import io.rdmashuffle.transport.files.DiskUse;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.collections4.map.LRUMap;
import org.apache.spark.metrics.source.Source;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An application's figures, and their totals as the driver's own metrics source. For any thread.
 */
public final class ClusterStats implements Source {
  /** As many as Spark's own tabs keep by default. */
  private static final int MAX_LISTED = 1000;

  private static final Logger LOG = LoggerFactory.getLogger(ClusterStats.class);

  private final MetricRegistry registry = new MetricRegistry();
  private final ExecutorList executors = new ExecutorList();
  private final Map<List<Integer>, StageTraffic> stages = new LRUMap<>(MAX_LISTED);
  private final Map<Long, StageTraffic> queries = new LRUMap<>(MAX_LISTED);

  /** The first host that had a card, and the first that had none. */
  private final Map<Boolean, String> hostByHardware = new HashMap<>();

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
    registry.register("executorsWithCard", (Gauge<Long>) this::executorsWithCard);
  }

  /**
   * Returns how long that executor should wait: the driver hears at most about 100 reports a
   * second.
   */
  public synchronized Message.Pause add(Message.Report report) {
    if (executors.add(report)) {
      noteHardware(report);
      ExecutorStats latest = ExecutorStats.of(report, new Counts(), false);
      if (report.status() instanceof Status.Up
          && latest.get(ExecutorStats.PIN_SHORTFALL)
              > (shortest == null ? 0 : shortest.get(ExecutorStats.PIN_SHORTFALL))) {
        shortest = latest;
      }
    }
    return new Message.Pause(Math.max(500, 10L * executors.liveCount()));
  }

  /** No executor can tell by itself that it alone has no card. */
  private void noteHardware(Message.Report report) {
    boolean isNew = hostByHardware.putIfAbsent(report.hasCard(), report.host()) == null;
    if (isNew && hostByHardware.size() == 2) {
      LOG.warn(
          "The host {} has no RDMA card, but {} has one. Blocks of executors without a card go over"
              + " TCP. Run the doctor on that host; the RDMA tab lists all such executors.",
          hostByHardware.get(false),
          hostByHardware.get(true));
    }
  }

  synchronized void count(String executorId, Counts counts, long timeMillis) {
    count(counts, timeMillis);
    executors.count(executorId, counts);
  }

  synchronized void count(Counts counts, long timeMillis) {
    totals = totals.plus(counts);
    timeline.add(counts.byTransport(), timeMillis);
  }

  /** Its counts are in the totals already. */
  synchronized void list(StageTraffic stage) {
    if (stage.counts().hasShuffled()) {
      stages.merge(List.of(stage.stage(), stage.attempt()), stage, StageTraffic::plus);
    }
    if (stage.query() >= 0) {
      queries.merge(stage.query(), stage, StageTraffic::plus);
    }
  }

  /** Its bytes stay in the totals. */
  public synchronized void remove(String executorId) {
    executors.remove(executorId);
  }

  synchronized long total(String name) {
    return totals.get(name);
  }

  synchronized long sumOverExecutors(String name) {
    return executors.sum(name);
  }

  private synchronized long executorsWithoutRdma() {
    return executors.withoutRdma();
  }

  private synchronized long executorsWithCard() {
    return executors.countLive(Message.Report::hasCard);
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
  public synchronized void logTotals(boolean isCanary) {
    Verdict verdict = new Verdict(totals);
    // What a session asked for, and a new executor's first blocks, are no cause for a warning.
    List<FallbackReason> faults =
        totals.reasons().stream()
            .filter(
                reason -> reason != FallbackReason.MODE_OFF && reason != FallbackReason.STARTING)
            .toList();
    if (!verdict.saving().isEmpty()) {
      LOG.info("{}", verdict.saving());
    }
    if (hostByHardware.containsKey(true)
        && faults.stream().mapToLong(totals::tcpBytes).sum() > totals.rdmaBytes()) {
      FallbackReason main = faults.get(0);
      LOG.warn("{}, mostly for the reason {}. {}", verdict.traffic(), main.label(), main.fix());
    } else {
      LOG.info("{}", (verdict.traffic() + ". " + pinAdvice()).strip());
    }
    if (totals.differingBlocks() > 0) {
      LOG.warn("{} {}", verdict.canary(), FallbackReason.VERIFY_MISMATCH.fix());
    } else if (isCanary) {
      LOG.info("{}", verdict.canary());
    }
  }

  public synchronized Roster roster() {
    return new Roster(Version.NUMBER, pinAdvice(), executors.all());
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
            .filter(query -> query.counts().hasShuffled())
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
