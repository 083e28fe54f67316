package io.rdmashuffle.transport.fetch;

/** How long to leave something alone after it has failed, in ticks. */
final class Backoff {
  private final long maxTicks;
  private long delayTicks;
  private long retryAt;

  Backoff(long maxTicks) {
    this.maxTicks = maxTicks;
  }

  /**
   * Waits at least as long as the failure cost, so that trying again never takes most of the time.
   */
  void fail(long now, long costTicks) {
    delayTicks = Math.min(maxTicks, Math.max(Math.max(1, costTicks), 2 * delayTicks));
    retryAt = now + delayTicks;
  }

  boolean isDue(long now) {
    return now >= retryAt;
  }

  /** The failure is so long ago that it says nothing any more. */
  boolean isStale(long now) {
    return now > retryAt + maxTicks;
  }

  void reset() {
    delayTicks = 0;
    retryAt = 0;
  }
}
