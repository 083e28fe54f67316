package io.rdmashuffle.transport.memory;

import java.time.Duration;

/** Counts the bytes and regions that exposed files take. For any thread. */
public final class PinBudget {
  /** Each region is also a mapping, and the JVM needs its share of vm.max_map_count (65530). */
  private static final int MAX_REGIONS = 30_000;

  private final long limitBytes;
  private final int regionLimit;
  private final long shrinkNanos;
  private long usedBytes;
  private int regions;
  private long shrunkLimitBytes;
  private long shrunkUntil = System.nanoTime();

  /** After {@link #shrink}, the full limit is tried again once {@code shrinkTime} has passed. */
  public PinBudget(long limitBytes, int deviceRegions, Duration shrinkTime) {
    this.limitBytes = limitBytes;
    this.regionLimit = Math.min(MAX_REGIONS, deviceRegions / 4);
    this.shrinkNanos = shrinkTime.toNanos();
  }

  public synchronized long limitBytes() {
    return System.nanoTime() - shrunkUntil < 0 ? shrunkLimitBytes : limitBytes;
  }

  public synchronized long usedBytes() {
    return usedBytes;
  }

  synchronized boolean reserve(long bytes) {
    if (bytes > limitBytes() - usedBytes || regions >= regionLimit) {
      return false;
    }
    usedBytes += bytes;
    regions++;
    return true;
  }

  synchronized void release(long bytes) {
    usedBytes -= bytes;
    regions--;
  }

  /** The kernel refused what we thought would fit, so its limit is about what we have now. */
  synchronized void shrink() {
    shrunkLimitBytes = usedBytes;
    shrunkUntil = System.nanoTime() + shrinkNanos;
  }
}
