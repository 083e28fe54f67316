package io.rdmashuffle.transport.connection;

import io.rdmashuffle.transport.api.Settings;
import java.time.Duration;

/**
 * The event loop's clock. It advances by one however long the loop was away, so that a pause of
 * this JVM is never counted against a peer.
 */
public final class Ticks {
  private final long intervalNanos;
  private long now;

  public Ticks(Settings settings) {
    long shortest = Math.min(settings.connectTimeout().toNanos(), settings.readTimeout().toNanos());
    intervalNanos = Math.min(shortest / 10, Duration.ofSeconds(1).toNanos());
  }

  public long now() {
    return now;
  }

  public long in(Duration duration) {
    return duration.toNanos() / intervalNanos;
  }

  public long intervalNanos() {
    return intervalNanos;
  }

  void advance() {
    now++;
  }
}
