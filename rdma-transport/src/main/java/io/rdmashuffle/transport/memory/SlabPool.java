package io.rdmashuffle.transport.memory;

import io.rdmashuffle.transport.verbs.DeviceLimits;
import io.rdmashuffle.transport.verbs.Mapping;
import io.rdmashuffle.transport.verbs.MemoryRegion;
import io.rdmashuffle.transport.verbs.ProtectionDomain;
import io.rdmashuffle.transport.verbs.VerbsException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Registered buffers of one size. Consumers can hold only a share of them, so the rest always come
 * back by themselves, and waiting for one can't deadlock. For any thread.
 */
public final class SlabPool implements AutoCloseable {
  /** A slot's number must fit 16 bits. */
  private static final int MAX_SLABS = 1 << 14;

  private final Mapping memory;
  private final int slabBytes;
  private final Runnable onRelief;
  private final List<Slab> all = new ArrayList<>();
  // Last in, first out, to stay in the CPU's cache.
  private final Deque<Slab> free = new ArrayDeque<>();
  private int lentCount;
  private boolean starved;
  private boolean closed;

  /** {@code onRelief} runs when a slab comes back after {@link #take} has failed. */
  public SlabPool(
      ProtectionDomain domain,
      DeviceLimits device,
      long sizeBytes,
      int slabBytes,
      boolean remotelyWritable,
      Runnable onRelief)
      throws VerbsException {
    int count = (int) Math.min(sizeBytes / slabBytes, Math.min(MAX_SLABS, device.regions() / 4));
    this.slabBytes = slabBytes;
    this.onRelief = onRelief;
    memory = Mapping.inHugePages((long) count * slabBytes);
    try {
      for (int number = 0; number < count; number++) {
        long offset = (long) number * slabBytes;
        MemoryRegion region =
            domain.registerBuffer(memory.address() + offset, slabBytes, remotelyWritable);
        // Only what peers write reaches consumers.
        ByteBuffer bytes =
            remotelyWritable
                ? memory.view(offset, slabBytes)
                : memory.unguardedView(offset, slabBytes);
        all.add(new Slab(number, region, bytes, this::markLent, this::recycle));
      }
    } catch (VerbsException e) {
      all.forEach(slab -> slab.region().close());
      memory.close();
      throw e;
    }
    free.addAll(all);
  }

  public int slabBytes() {
    return slabBytes;
  }

  public int size() {
    return all.size();
  }

  public synchronized int inUse() {
    return all.size() - free.size();
  }

  /** A slab with one reference, or null if that would leave fewer than {@code spare} free. */
  public synchronized @Nullable Slab take(int spare) {
    if (closed || free.size() <= spare) {
      starved = true;
      return null;
    }
    Slab slab = free.pop();
    slab.references.set(1);
    return slab;
  }

  private synchronized boolean markLent(Slab slab) {
    if (!slab.lent && lentCount < all.size() * 5 / 8) {
      slab.lent = true;
      lentCount++;
    }
    return slab.lent;
  }

  private synchronized void recycle(Slab slab) {
    if (slab.lent) {
      slab.lent = false;
      lentCount--;
    }
    free.push(slab);
    if (closed) {
      unmapIfUnused();
    } else if (starved) {
      starved = false;
      onRelief.run();
    }
  }

  /** Deregisters at once. The memory stays readable until the last slab is released. */
  @Override
  public synchronized void close() {
    closed = true;
    all.forEach(slab -> slab.region().close());
    unmapIfUnused();
  }

  private void unmapIfUnused() {
    if (inUse() == 0) {
      memory.close();
    }
  }
}
