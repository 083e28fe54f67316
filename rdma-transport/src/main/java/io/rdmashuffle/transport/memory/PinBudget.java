package io.rdmashuffle.transport.memory;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * Counts the pinned bytes, mapped bytes and regions that exposed files take, by application. One
 * may take what the others leave, but must give way to any that is refused while it has less than
 * an equal share. For any thread.
 */
public final class PinBudget {
  /** Each region is also a mapping, and the JVM needs its share of vm.max_map_count (65530). */
  private static final int MAX_REGIONS = 30_000;

  private static final int BYTES = 0;
  private static final int MAPPED_BYTES = 1;
  private static final int REGIONS = 2;
  private static final int KINDS = 3;

  private final long limitBytes;
  private final long mapLimitBytes;
  private final long memoryNanos;
  private final List<Share> shares = new ArrayList<>();
  private long regionLimit = MAX_REGIONS;
  private long shrunkLimitBytes;
  private long shrunkUntil = System.nanoTime();

  /** A refusal, by the kernel or by this budget, is forgotten once {@code memory} has passed. */
  public PinBudget(long limitBytes, long mapLimitBytes, Duration memory) {
    this.mapLimitBytes = mapLimitBytes;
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
    return switch (kind) {
      case REGIONS -> regionLimit;
      case MAPPED_BYTES -> mapLimitBytes;
      default -> System.nanoTime() - shrunkUntil < 0 ? shrunkLimitBytes : limitBytes;
    };
  }

  private long equalShare(int kind) {
    return limit(kind) / Math.max(1, shares.size());
  }

  private static long[] costOf(long bytes, boolean pinned) {
    return new long[] {pinned ? bytes : 0, bytes, 1};
  }

  private static boolean anyKind(IntPredicate test) {
    return IntStream.range(0, KINDS).anyMatch(test);
  }

  /** One application's part. */
  public final class Share implements AutoCloseable {
    private final long[] used = new long[KINDS];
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

    /** Whether a file this long could be exposed if nothing else were. */
    boolean couldHold(long bytes, boolean pinned) {
      synchronized (PinBudget.this) {
        return bytes < limit(pinned ? BYTES : MAPPED_BYTES);
      }
    }

    boolean reserve(long bytes, boolean pinned) {
      long[] cost = costOf(bytes, pinned);
      synchronized (PinBudget.this) {
        if (anyKind(kind -> cost[kind] > room(kind, Long.MAX_VALUE))) {
          // One that gives way is about to hold nothing, and is then due its share like any other.
          if (!anyKind(kind -> used[kind] + cost[kind] > equalShare(kind)) || mustGiveWay()) {
            starvedUntil = System.nanoTime() + memoryNanos;
          }
          return false;
        }
        Arrays.setAll(used, kind -> used[kind] + cost[kind]);
        return true;
      }
    }

    void release(long bytes, boolean pinned) {
      long[] cost = costOf(bytes, pinned);
      synchronized (PinBudget.this) {
        Arrays.setAll(used, kind -> used[kind] - cost[kind]);
      }
    }

    /** Whether it holds what is due to another application. */
    boolean mustGiveWay() {
      synchronized (PinBudget.this) {
        return shares.size() > 1 && anyKind(kind -> room(kind, equalShare(kind)) < 0);
      }
    }

    /**
     * The kernel refused what we thought would fit. For a while, keep to that share of what we
     * have.
     */
    void shrinkTo(double part) {
      synchronized (PinBudget.this) {
        shrunkLimitBytes =
            (long) (part * shares.stream().mapToLong(share -> share.used[BYTES]).sum());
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
