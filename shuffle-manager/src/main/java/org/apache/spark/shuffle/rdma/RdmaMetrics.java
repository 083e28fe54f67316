package org.apache.spark.shuffle.rdma;

import static java.util.Objects.requireNonNull;

import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import io.rdmashuffle.transport.RdmaTransport;
import io.rdmashuffle.transport.api.Counter;
import io.rdmashuffle.transport.api.Counters;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Usage;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.spark.metrics.source.Source;
import org.jspecify.annotations.Nullable;

/**
 * The {@code rdmaShuffle} source. A block's bytes are counted once, as Spark is handed the block.
 */
final class RdmaMetrics implements Source {
  private final MetricRegistry registry = new MetricRegistry();
  private final com.codahale.metrics.Counter rdmaBytes = registry.counter("rdmaBytesRead");
  private final com.codahale.metrics.Counter pushedBytes = registry.counter("pushedBytesRead");
  private final com.codahale.metrics.Counter tcpBytes = registry.counter("tcpBytesRead");
  private final Map<FallbackReason, com.codahale.metrics.Counter> fallbackBytes =
      new EnumMap<>(FallbackReason.class);

  RdmaMetrics(@Nullable RdmaTransport transport) {
    for (FallbackReason reason : FallbackReason.values()) {
      fallbackBytes.put(reason, registry.counter("fallbackBytes." + reason.label()));
    }
    Supplier<Usage> usage = transport == null ? () -> Usage.NONE : transport::usage;
    gauge("pinnedBytes", () -> usage.get().pinnedBytes());
    gauge("connections", () -> (long) usage.get().connections());
    gauge("buffersInUse", () -> (long) usage.get().buffersInUse());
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
