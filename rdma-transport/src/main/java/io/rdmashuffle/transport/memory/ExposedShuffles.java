package io.rdmashuffle.transport.memory;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.transport.api.Counter;
import io.rdmashuffle.transport.api.Counters;
import io.rdmashuffle.transport.api.Incidents;
import io.rdmashuffle.transport.api.MapOutputStore;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Decides which shuffles hold the pin budget. Reducers read all outputs in rotation, so evicting
 * the least recently used would thrash: what is pinned stays until its whole shuffle is finished or
 * idle.
 */
public final class ExposedShuffles implements AutoCloseable {
  private final Exposer exposer;
  private final MapOutputStore store;
  private final Incidents incidents;
  private final long idleNanos;
  private final Counters counters;
  private final Map<Integer, ExposedShuffle> shuffles = new HashMap<>();
  private final boolean isToldOfRemovals;
  private final Object evicting = new Object();

  /** Given up, but kept until the readers that may be READing them have located afresh. */
  private final List<ExposedShuffle> retired = new ArrayList<>();

  private long lastEpoch;
  private long peakDemandBytes;
  private boolean closed;

  public ExposedShuffles(
      Exposer exposer,
      MapOutputStore store,
      Duration idleTime,
      boolean isToldOfRemovals,
      Counters counters,
      Incidents incidents) {
    this.incidents = incidents;
    this.isToldOfRemovals = isToldOfRemovals;
    this.exposer = exposer;
    this.store = store;
    this.idleNanos = idleTime.toNanos();
    this.counters = counters;
  }

  /** Marks the shuffle as in use. Call it before opening the files, so that a removal is seen. */
  public synchronized ExposedShuffle use(int shuffleId) {
    ExposedShuffle shuffle =
        shuffles.computeIfAbsent(
            shuffleId,
            id -> new ExposedShuffle(id, ++lastEpoch, exposer, store, this::evictOne, incidents));
    shuffle.touch();
    if (closed) {
      shuffle.release();
    }
    return shuffle;
  }

  public void remove(int shuffleId) {
    ExposedShuffle removed;
    synchronized (this) {
      removed = shuffles.remove(shuffleId);
    }
    if (removed != null) {
      removed.release();
    }
  }

  /**
   * The engine says that its readers have finished, so it gives way to any shuffle that needs the
   * room.
   */
  public synchronized void finish(int shuffleId) {
    ExposedShuffle shuffle = shuffles.get(shuffleId);
    if (shuffle != null) {
      shuffle.finish();
    }
  }

  /**
   * Releases all map output, of which half may come back, and says whether there was any. Readers
   * locate it afresh once a READ has been refused.
   */
  public boolean giveWayToQueues() {
    if (exposer.budget().usedBytes() == 0) {
      return false;
    }
    incidents.report(
        "More map output is pushed, to make room for connections",
        new IOException(
            "the memlock limit is reached: raise it (" + MemoryPlan.RAISE_MEMLOCK + ")"));
    exposer.budget().shrinkTo(0.5);
    List<ExposedShuffle> all = take(shuffle -> true, Integer.MAX_VALUE);
    all.forEach(ExposedShuffle::release);
    counters.add(Counter.EVICTIONS, all.size());
    return true;
  }

  /** A reader has been told where a shuffle's outputs are. */
  public void onLocated(ExposedShuffle shuffle) {
    if (shuffle.countRefusals()) {
      noteDemand();
    }
  }

  private synchronized void noteDemand() {
    long refused = shuffles.values().stream().mapToLong(ExposedShuffle::refusedBytes).sum();
    peakDemandBytes = Math.max(peakDemandBytes, exposer.budget().usedBytes() + refused);
  }

  /** The largest pin budget that readers would have used, or zero if they were never refused. */
  public synchronized long peakDemandBytes() {
    return peakDemandBytes;
  }

  public synchronized boolean isEmpty() {
    return shuffles.isEmpty() && retired.isEmpty();
  }

  /**
   * Forgets idle shuffles that hold nothing, such as removed ones that a late reader asked about. A
   * service releases all idle ones, since their files may be deleted, and would keep their disk
   * space.
   */
  public void sweep() {
    take(shuffle -> isIdle(shuffle) && (shuffle.isEmpty() || !isToldOfRemovals), Integer.MAX_VALUE)
        .forEach(ExposedShuffle::release);
    takeRetired().forEach(ExposedShuffle::release);
  }

  /** Retires all shuffles if another application is due their memory. They then register afresh. */
  private synchronized List<ExposedShuffle> takeRetired() {
    if (retired.isEmpty() && exposer.budget().mustGiveWay()) {
      counters.add(Counter.EVICTIONS, shuffles.size());
      retired.addAll(shuffles.values());
      shuffles.clear();
    }
    List<ExposedShuffle> due =
        retired.stream().filter(shuffle -> closed || shuffle.idleNanos() > idleNanos).toList();
    retired.removeAll(due);
    return due;
  }

  /**
   * Takes the finished or idle shuffle that has been idle longest. One thread at a time, so that
   * none gives up while another is about to free the room.
   */
  private boolean evictOne() {
    synchronized (evicting) {
      List<ExposedShuffle> victims =
          take(shuffle -> (shuffle.isFinished() || isIdle(shuffle)) && !shuffle.isEmpty(), 1);
      victims.forEach(ExposedShuffle::release);
      counters.add(Counter.EVICTIONS, victims.size());
      return !victims.isEmpty();
    }
  }

  private boolean isIdle(ExposedShuffle shuffle) {
    return shuffle.idleNanos() > idleNanos;
  }

  private synchronized List<ExposedShuffle> take(Predicate<ExposedShuffle> wanted, int limit) {
    return shuffles.entrySet().stream()
        .filter(entry -> wanted.test(entry.getValue()))
        .map(entry -> Map.entry(entry.getKey(), entry.getValue().idleNanos()))
        .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
        .limit(limit)
        .map(entry -> requireNonNull(shuffles.remove(entry.getKey())))
        .toList();
  }

  @Override
  public void close() {
    List<Integer> ids;
    synchronized (this) {
      closed = true;
      ids = List.copyOf(shuffles.keySet());
    }
    ids.forEach(this::remove);
    takeRetired().forEach(ExposedShuffle::release);
  }
}
