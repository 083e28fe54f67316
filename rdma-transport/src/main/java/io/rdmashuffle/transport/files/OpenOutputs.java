package io.rdmashuffle.transport.files;

import com.sun.management.UnixOperatingSystemMXBean;
import io.rdmashuffle.transport.api.MapOutputStore;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/**
 * Keeps map outputs open from one block to the next, since opening costs more than reading a small
 * block. An open file keeps its disk space when it is deleted, and nobody says when another process
 * deletes one, so an output is closed after a second or two without a reader. For any thread.
 */
public final class OpenOutputs implements AutoCloseable {
  /**
   * The descriptors that all instances may keep together: an eighth of the process's. When they are
   * used up, what is in stays in, since readers go through a shuffle's outputs in turn.
   */
  private static final Semaphore DESCRIPTORS =
      new Semaphore(
          ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean system
              ? (int) Math.min(32_768, system.getMaxFileDescriptorCount() / 8)
              : 0);

  private static final Executor NEXT_SWEEP = CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS);

  /** A map id is a task attempt's, so it names the same bytes wherever they are stored. */
  private record Name(int shuffleId, long mapId) {}

  private static final class Kept {
    final int shuffleId;
    final OpenOutput output;
    long lastSweepBeforeUse;

    Kept(int shuffleId, OpenOutput output, long sweeps) {
      this.shuffleId = shuffleId;
      this.output = output;
      lastSweepBeforeUse = sweeps;
    }
  }

  private final Map<Name, Kept> kept = new HashMap<>();
  private long sweeps;
  private long removals;
  private boolean isSweepDue;
  private boolean isClosed;

  /**
   * Opens a map output's partitions from {@code start} to {@code end}, exclusive. The store is
   * asked only if the output is not open already.
   */
  public FileRange open(MapOutputStore store, int shuffleId, long mapId, int start, int end)
      throws IOException {
    try (OpenOutput output = open(store, shuffleId, mapId)) {
      return output.rangeOf(start, end);
    }
  }

  private OpenOutput open(MapOutputStore store, int shuffleId, long mapId) throws IOException {
    Name name = new Name(shuffleId, mapId);
    long removalsBefore;
    synchronized (this) {
      Kept known = kept.get(name);
      if (known != null) {
        known.lastSweepBeforeUse = sweeps;
        return known.output.retain();
      }
      removalsBefore = removals;
    }
    OpenOutput output = new OpenOutput(store.find(shuffleId, mapId));
    try {
      if (DESCRIPTORS.availablePermits() > 0) {
        output.loadIndexIfShort();
        keep(name, output, removalsBefore);
      }
      return output;
    } catch (IOException | RuntimeException e) {
      output.close();
      throw e;
    }
  }

  private synchronized void keep(Name name, OpenOutput output, long removalsBefore) {
    // Its shuffle may be one that was removed while it was being opened.
    if (!isClosed
        && removals == removalsBefore
        && !kept.containsKey(name)
        && DESCRIPTORS.tryAcquire(output.descriptors())) {
      kept.put(name, new Kept(name.shuffleId, output.retain(), sweeps));
      scheduleSweep();
    }
  }

  private synchronized void scheduleSweep() {
    if (!isSweepDue && !kept.isEmpty()) {
      isSweepDue = true;
      NEXT_SWEEP.execute(this::sweep);
    }
  }

  private void sweep() {
    long lastSweep;
    synchronized (this) {
      lastSweep = sweeps++;
    }
    closeWhere(each -> each.lastSweepBeforeUse < lastSweep);
    synchronized (this) {
      isSweepDue = false;
      scheduleSweep();
    }
  }

  /** The shuffle's files are about to be deleted, or have been. */
  public void forget(int shuffleId) {
    synchronized (this) {
      removals++;
    }
    closeWhere(each -> each.shuffleId == shuffleId);
  }

  /** A thread that still reads an output keeps that one open until it has done. */
  @Override
  public void close() {
    synchronized (this) {
      isClosed = true;
    }
    closeWhere(each -> true);
  }

  private void closeWhere(Predicate<Kept> isUnwanted) {
    List<OpenOutput> unwanted = new ArrayList<>();
    synchronized (this) {
      kept.values().removeIf(each -> isUnwanted.test(each) && unwanted.add(each.output));
    }
    // Outside the lock, since closing a deleted file waits for the disk.
    for (OpenOutput output : unwanted) {
      DESCRIPTORS.release(output.descriptors());
      output.close();
    }
  }
}
