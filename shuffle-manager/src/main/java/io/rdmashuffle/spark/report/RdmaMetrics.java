package io.rdmashuffle.spark.report;

import static java.util.Objects.requireNonNull;

import com.codahale.metrics.Gauge;
import com.codahale.metrics.Histogram;
import com.codahale.metrics.MetricRegistry;
import com.codahale.metrics.SlidingWindowReservoir;
import io.rdmashuffle.transport.RdmaTransport;
import io.rdmashuffle.transport.api.Counter;
import io.rdmashuffle.transport.api.Counters;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Incidents;
import io.rdmashuffle.transport.api.Usage;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.spark.metrics.source.Source;
import org.jspecify.annotations.Nullable;

/**
 * The {@code rdmaShuffle} source. A block's bytes are counted once, as Spark is handed the block.
 */
public final class RdmaMetrics implements Source {
  private final MetricRegistry registry = new MetricRegistry();
  private final com.codahale.metrics.Counter rdmaBytes = registry.counter(Counts.RDMA);
  private final com.codahale.metrics.Counter pushedBytes = registry.counter(Counts.PUSHED);
  private final com.codahale.metrics.Counter tcpBytes = registry.counter(Counts.TCP);
  private final Map<FallbackReason, com.codahale.metrics.Counter> fallbackBytes =
      new EnumMap<>(FallbackReason.class);

  private final Histogram fetchMicros = new Histogram(new SlidingWindowReservoir(1024));

  public RdmaMetrics(@Nullable RdmaTransport transport, Incidents incidents) {
    for (FallbackReason reason : FallbackReason.values()) {
      fallbackBytes.put(reason, registry.counter(Counts.nameOf(reason)));
    }
    Step.metrics().forEach(registry::counter);
    Supplier<Usage> usage = transport == null ? () -> Usage.NONE : transport::usage;
    gauge("pinnedBytes", () -> usage.get().pinnedBytes());
    gauge(ExecutorStats.PIN_SHORTFALL, () -> usage.get().shortfallBytes());
    gauge("connections", () -> (long) usage.get().connections());
    gauge("buffersInUse", () -> (long) usage.get().buffersInUse());
    gauge("errors", () -> incidents.total() + (transport == null ? 0 : transport.errors()));
    Map.of("p50", 0.5, "p95", 0.95, "p99", 0.99)
        .forEach(
            (rank, quantile) ->
                gauge(
                    "fetchMicros." + rank,
                    () -> (long) fetchMicros.getSnapshot().getValue(quantile)));
    Counters counters = transport == null ? new Counters() : transport.counters();
    for (Counter counter : Counter.values()) {
      gauge(counter.label(), () -> counters.get(counter));
    }
  }

  private void gauge(String name, Gauge<Long> gauge) {
    registry.register(name, gauge);
  }

  void countRdma(long bytes, boolean pushed) {
    rdmaBytes.inc(bytes);
    if (pushed) {
      pushedBytes.inc(bytes);
    }
  }

  void countUse(Step step, @Nullable StockReason reason) {
    registry.counter(step.metric(reason)).inc();
  }

  public void timeFetch(long nanos) {
    fetchMicros.update(TimeUnit.NANOSECONDS.toMicros(nanos));
  }

  public Map<String, Long> values() {
    Map<String, Long> values = new HashMap<>();
    registry.getCounters().forEach((name, counter) -> values.put(name, counter.getCount()));
    registry.getGauges().forEach((name, gauge) -> values.put(name, (Long) gauge.getValue()));
    return values;
  }

  void countTcp(long bytes, FallbackReason reason) {
    tcpBytes.inc(bytes);
    requireNonNull(fallbackBytes.get(reason)).inc(bytes);
  }

  @Override
  public String sourceName() {
    return "rdmaShuffle";
  }

  @Override
  public MetricRegistry metricRegistry() {
    return registry;
  }
}
