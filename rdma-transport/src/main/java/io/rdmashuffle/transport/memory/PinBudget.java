package io.rdmashuffle.transport.memory;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Counts the bytes and regions that exposed files take, by application. One may take what the
 * others leave, but must give way to any that is refused while it has less than an equal share. For
 * any thread.
 */
public final class PinBudget {
  /** Each region is also a mapping, and the JVM needs its share of vm.max_map_count (65530). */
  private static final int MAX_REGIONS = 30_000;

  private static final int BYTES = 0;
  private static final int REGIONS = 1;

  private final long limitBytes;
  private final long memoryNanos;
  private final List<Share> shares = new ArrayList<>();
  private long regionLimit = MAX_REGIONS;
  private long shrunkLimitBytes;
  private long shrunkUntil = System.nanoTime();

  /** A refusal, by the kernel or by this budget, is forgotten once {@code memory} has passed. */
  public PinBudget(long limitBytes, Duration memory) {
    this.limitBytes = limitBytes;
    this.memoryNanos = memory.toNanos();
  }

  public synchronized Share join(int deviceRegions) {
    regionLimit = Math.min(regionLimit, deviceRegions / 4);
    Share share = new Share();
    shares.add(share);
    return share;
  }

  private long limit(int kind) {
    if (kind == REGIONS) {
      return regionLimit;
    }
    return System.nanoTime() - shrunkUntil < 0 ? shrunkLimitBytes : limitBytes;
  }

  private long equalShare(int kind) {
    return limit(kind) / Math.max(1, shares.size());
  }

  /** One application's part. */
  public final class Share implements AutoCloseable {
    private final long[] used = new long[2];
    private long starvedUntil = System.nanoTime();

    private Share() {}

    public long usedBytes() {
      synchronized (PinBudget.this) {
        return used[BYTES];
      }
    }

    /** Of the whole budget. */
    public long limitBytes() {
      synchronized (PinBudget.this) {
        return limit(BYTES);
      }
    }

    boolean reserve(long bytes) {
      synchronized (PinBudget.this) {
        if (bytes > room(BYTES, Long.MAX_VALUE) || room(REGIONS, Long.MAX_VALUE) < 1) {
          boolean withinShare =
              used[BYTES] + bytes <= equalShare(BYTES) && used[REGIONS] < equalShare(REGIONS);
          // One that gives way is about to hold nothing, and is then due its share like any other.
          if (withinShare || mustGiveWay()) {
            starvedUntil = System.nanoTime() + memoryNanos;
          }
          return false;
        }
        used[BYTES] += bytes;
        used[REGIONS]++;
        return true;
      }
    }

    void release(long bytes) {
      synchronized (PinBudget.this) {
        used[BYTES] -= bytes;
        used[REGIONS]--;
      }
    }

    /** Whether it holds what is due to another application. */
    boolean mustGiveWay() {
      synchronized (PinBudget.this) {
        return shares.size() > 1
            && (room(BYTES, equalShare(BYTES)) < 0 || room(REGIONS, equalShare(REGIONS)) < 0);
      }
    }

    /** The kernel refused what we thought would fit, so its limit is about what we have now. */
    void shrink() {
      synchronized (PinBudget.this) {
        shrunkLimitBytes = shares.stream().mapToLong(share -> share.used[BYTES]).sum();
        shrunkUntil = System.nanoTime() + memoryNanos;
      }
    }

    /** What is left once each other application has what it holds or is due, up to a cap. */
    private long room(int kind, long cap) {
      long room = limit(kind) - used[kind];
      for (Share other : shares) {
        if (!other.equals(this)) {
          long due = System.nanoTime() - other.starvedUntil < 0 ? equalShare(kind) : 0;
          room -= Math.min(cap, Math.max(other.used[kind], due));
        }
      }
      return room;
    }

    @Override
    public void close() {
      synchronized (PinBudget.this) {
        shares.remove(this);
      }
    }
  }
}
