package io.rdmashuffle.spark.report;

import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import io.rdmashuffle.spark.compat.Loggers;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Sizes;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.apache.commons.collections4.map.LRUMap;
import org.apache.spark.metrics.source.Source;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/** The executors' figures, and their totals as the driver's own metrics source. For any thread. */
public final class ClusterStats implements Source {
  /** The totals of the three transports at the end of a period. */
  record Sample(long endMillis, long readBytes, long pushedBytes, long tcpBytes) {}

  private static final int MAX_SAMPLES = 120;

  /** Only a report that crossed its executor's removal needs to be told from a new one. */
  private static final int MAX_REMOVED = 4096;

  private static final Logger LOG = Loggers.of(ClusterStats.class);
  private static final List<String> LEVELS = List.of("pinnedBytes", "connections");
  private static final List<String> BYTE_COUNTS =
      Stream.concat(
              Stream.of("rdmaBytesRead", "pushedBytesRead", "tcpBytesRead"),
              Stream.of(FallbackReason.values()).map(reason -> "fallbackBytes." + reason.label()))
          .toList();

  private final MetricRegistry registry = new MetricRegistry();
  private final Map<String, ExecutorStats> live = new HashMap<>();
  private final Set<String> removed = Collections.newSetFromMap(new LRUMap<>(MAX_REMOVED));
  private final Map<String, Long> totals = new TreeMap<>();
  private final NavigableMap<Long, Sample> history = new TreeMap<>();
  private final LongSupplier clockMillis;
  private final long startMillis;
  private long periodMillis = 1000;
  private @Nullable ExecutorStats shortest;

  public ClusterStats(LongSupplier clockMillis) {
    this.clockMillis = clockMillis;
    startMillis = clockMillis.getAsLong();
    Stream.of(LEVELS.stream(), BYTE_COUNTS.stream(), Step.metrics())
        .flatMap(names -> names)
        .forEach(
            name -> {
              totals.put(name, 0L);
              registry.register(name, (Gauge<Long>) () -> total(name));
            });
  }

  /**
   * Returns how long that executor should wait: the driver hears at most about 100 reports a
   * second.
   */
  public synchronized long add(ExecutorStats latest) {
    if (!removed.contains(latest.executorId())) {
      ExecutorStats earlier = live.put(latest.executorId(), latest);
      totals.replaceAll(
          (name, total) -> total + latest.get(name) - (earlier == null ? 0 : earlier.get(name)));
      sample();
      if (latest.get(ExecutorStats.PIN_SHORTFALL)
          > (shortest == null ? 0 : shortest.get(ExecutorStats.PIN_SHORTFALL))) {
        shortest = latest;
      }
    }
    return Math.max(500, 10L * live.size());
  }

  /** Its bytes stay in the totals. */
  public synchronized void remove(String executorId) {
    removed.add(executorId);
    ExecutorStats last = live.remove(executorId);
    if (last != null) {
      LEVELS.forEach(name -> totals.merge(name, -last.get(name), Long::sum));
    }
  }

  private void sample() {
    long elapsed = Math.max(0, clockMillis.getAsLong() - startMillis);
    while (elapsed / periodMillis >= MAX_SAMPLES) {
      periodMillis *= 2;
      List<Sample> finer = List.copyOf(history.values());
      history.clear();
      finer.forEach(sample -> history.put(sample.endMillis / periodMillis, sample));
    }
    long pushed = total("pushedBytesRead");
    history.put(
        elapsed / periodMillis,
        new Sample(elapsed, total("rdmaBytesRead") - pushed, pushed, total("tcpBytesRead")));
  }

  synchronized long total(String name) {
    return totals.getOrDefault(name, 0L);
  }

  /** The byte counts that are not zero. */
  public synchronized Map<String, Long> counts() {
    Map<String, Long> counts = new TreeMap<>(totals);
    counts
        .entrySet()
        .removeIf(entry -> entry.getValue() == 0 || !BYTE_COUNTS.contains(entry.getKey()));
    return counts;
  }

  /** How much more memory would have had everything READ, and by which keys. */
  synchronized Optional<String> pinAdvice() {
    return Optional.ofNullable(shortest)
        .map(
            executor ->
                "Map output was pushed because it did not fit the pin budget of %s. Executor %s lacked the most, %s. %s"
                    .formatted(
                        Sizes.format(executor.get(ExecutorStats.PIN_BUDGET)),
                        executor.executorId(),
                        Sizes.format(executor.get(ExecutorStats.PIN_SHORTFALL)),
                        executor.pinAdvice()));
  }

  /** The last word on an application, for its log. */
  public void logTotals() {
    String figures =
        "The shuffle moved %s over RDMA (%s of it pushed) and %s over TCP"
            .formatted(
                Sizes.format(total("rdmaBytesRead")),
                Sizes.format(total("pushedBytesRead")),
                Sizes.format(total("tcpBytesRead")));
    if (total("tcpBytesRead") > total("rdmaBytesRead")) {
      FallbackReason main = reasons(this::total).get(0);
      LOG.warn("{}, mostly for the reason {}. {}", figures, main.label(), main.fix());
    } else {
      LOG.info("{}.{}", figures, pinAdvice().map(advice -> " " + advice).orElse(""));
    }
  }

  /** The reasons that cost any bytes, the costliest first. */
  static List<FallbackReason> reasons(ToLongFunction<String> bytesOf) {
    ToLongFunction<FallbackReason> cost =
        reason -> bytesOf.applyAsLong("fallbackBytes." + reason.label());
    return Stream.of(FallbackReason.values())
        .filter(reason -> cost.applyAsLong(reason) > 0)
        .sorted(Comparator.comparingLong(cost).reversed())
        .toList();
  }

  synchronized List<ExecutorStats> executors() {
    return List.copyOf(live.values());
  }

  synchronized Timeline timeline() {
    return new Timeline(periodMillis, List.copyOf(history.values()));
  }

  /** At most one sample for each period since the start. */
  record Timeline(long periodMillis, List<Sample> samples) {}

  @Override
  public String sourceName() {
    return "rdmaShuffleCluster";
  }

  @Override
  public MetricRegistry metricRegistry() {
    return registry;
  }
}
