package io.rdmashuffle.transport.serve;

import io.rdmashuffle.transport.api.MapOutputStore;
import io.rdmashuffle.transport.memory.ProcessLimits;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.function.Predicate;

/**
 * Keeps outputs open between pushes, since opening costs more than reading a small block. As with
 * pinning, what is in stays in until it is idle. For any thread.
 */
final class OpenOutputs {
  /**
   * Two descriptors each, for all of a service's applications together. The engine keeps three
   * quarters of the process's.
   */
  private static final Semaphore PLACES =
      new Semaphore((int) Math.min(16_384, ProcessLimits.descriptors() / 8));

  /** Mutable for {@link #probe}'s sake. One that is in the map never changes. */
  private static final class OutputId {
    int shuffleId;
    long mapId;

    OutputId set(int newShuffleId, long newMapId) {
      shuffleId = newShuffleId;
      mapId = newMapId;
      return this;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof OutputId id && id.shuffleId == shuffleId && id.mapId == mapId;
    }

    @Override
    public int hashCode() {
      return 31 * shuffleId + Long.hashCode(mapId);
    }
  }

  private final MapOutputStore store;
  private final Map<OutputId, OpenOutput> open = new HashMap<>();
  private final Set<Integer> recentShuffles = new HashSet<>();

  /**
   * Every pushed block is looked up, and a key for each would be a fifth of what a push allocates.
   */
  private final OutputId probe = new OutputId();

  private long removals;
  private boolean closed;

  OpenOutputs(MapOutputStore store) {
    this.store = store;
  }

  /** The caller releases it. */
  OpenOutput acquire(int shuffleId, long mapId) throws IOException {
    long removalsBefore;
    synchronized (this) {
      OpenOutput known = open.get(probe.set(shuffleId, mapId));
      if (known != null) {
        return known.retain();
      }
      removalsBefore = removals;
    }
    OutputId id = new OutputId().set(shuffleId, mapId);
    OpenOutput output = new OpenOutput(store.find(shuffleId, mapId), PLACES.availablePermits() > 0);
    synchronized (this) {
      // Kept open past a removal, a deleted file would keep its disk space.
      if (!closed && removals == removalsBefore && !open.containsKey(id) && PLACES.tryAcquire()) {
        open.put(id, output.retain());
      }
    }
    return output;
  }

  synchronized void markUsed(int shuffleId) {
    recentShuffles.add(shuffleId);
  }

  synchronized boolean isEmpty() {
    return open.isEmpty() && recentShuffles.isEmpty();
  }

  /** Closes the shuffles that were not used since the last sweep. */
  void sweep() {
    Set<Integer> recent;
    synchronized (this) {
      recent = Set.copyOf(recentShuffles);
      recentShuffles.clear();
    }
    close(shuffleId -> !recent.contains(shuffleId));
  }

  /** A thread that still reads an output keeps that one open until it has done. */
  void closeForGood() {
    synchronized (this) {
      closed = true;
    }
    close(shuffleId -> true);
  }

  void close(Predicate<Integer> shuffles) {
    List<OpenOutput> dropped = new ArrayList<>();
    synchronized (this) {
      removals++;
      open.entrySet()
          .removeIf(
              entry -> shuffles.test(entry.getKey().shuffleId) && dropped.add(entry.getValue()));
    }
    dropped.forEach(OpenOutput::release);
    PLACES.release(dropped.size());
  }
}
