package io.rdmashuffle.spark.report;

import com.codahale.metrics.Gauge;
import com.codahale.metrics.Histogram;
import com.codahale.metrics.MetricRegistry;
import com.codahale.metrics.SlidingWindowReservoir;
import io.rdmashuffle.transport.RdmaTransport;
import io.rdmashuffle.transport.api.Counter;
import io.rdmashuffle.transport.api.Incidents;
import io.rdmashuffle.transport.api.Usage;
import io.rdmashuffle.transport.files.DiskUse;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.spark.metrics.source.Source;

/**
 * The {@code rdmaShuffle} source. A block's bytes are counted once, as Spark is handed the block.
 */
public final class RdmaMetrics implements Source {
  private final MetricRegistry registry = new MetricRegistry();
  private final Counts counts = new Counts();
  private final Histogram fetchMicros = new Histogram(new SlidingWindowReservoir(1024));

  /** {@code transport} is empty until RDMA has started, and for good if it must not. */
  public RdmaMetrics(Supplier<Optional<RdmaTransport>> transport, Incidents incidents) {
    for (String name : Counts.EXECUTORS_NAMES) {
      registry.register(
          name,
          new com.codahale.metrics.Counter() {
            @Override
            public long getCount() {
              return counts.get(name);
            }
          });
    }
    Supplier<Usage> usage = () -> transport.get().map(RdmaTransport::usage).orElse(Usage.NONE);
    gauge("pinnedBytes", () -> usage.get().pinnedBytes());
    gauge(ExecutorStats.PIN_SHORTFALL, () -> usage.get().shortfallBytes());
    gauge("connections", () -> (long) usage.get().connections());
    gauge("buffersInUse", () -> (long) usage.get().buffersInUse());
    gauge(
        "errors", () -> incidents.total() + transport.get().map(RdmaTransport::errors).orElse(0L));
    Map.of("p50", 0.5, "p95", 0.95, "p99", 0.99)
        .forEach(
            (rank, quantile) ->
                gauge(
                    "fetchMicros." + rank,
                    () -> (long) fetchMicros.getSnapshot().getValue(quantile)));
    for (DiskUse use : DiskUse.values()) {
      gauge(use.label(), use::total);
    }
    for (Counter counter : Counter.values()) {
      gauge(
          counter.label(),
          () -> transport.get().map(running -> running.counters().get(counter)).orElse(0L));
    }
  }

  private void gauge(String name, Gauge<Long> gauge) {
    registry.register(name, gauge);
  }

  public Counts counts() {
    return counts;
  }

  public void timeFetch(long nanos) {
    fetchMicros.update(TimeUnit.NANOSECONDS.toMicros(nanos));
  }

  /** Those that are not zero. */
  public Map<String, Long> gauges() {
    Map<String, Long> values = new HashMap<>();
    registry.getGauges().forEach((name, gauge) -> values.put(name, (Long) gauge.getValue()));
    values.values().removeIf(value -> value == 0);
    return values;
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
