package io.rdmashuffle.transport.fetch;

import io.rdmashuffle.transport.memory.Slab;
import io.rdmashuffle.transport.memory.SlabPool;
import org.jspecify.annotations.Nullable;

/** Packs the targets of READs into slabs, so that small blocks share one. */
final class Packer {
  private final SlabPool pool;
  private @Nullable Slab current;
  private int usedBytes;

  Packer(SlabPool pool) {
    this.pool = pool;
  }

  int maxBytes() {
    return pool.slabBytes();
  }

  /** A slab, retained, with room at {@link #lastOffset}; or null if the pool is empty. */
  @Nullable Slab reserve(int length) {
    if (current == null || usedBytes + length > pool.slabBytes()) {
      release();
      current = pool.take(0);
      usedBytes = 0;
    }
    if (current != null) {
      current.retain();
      usedBytes += length;
    }
    return current;
  }

  int lastOffset(int length) {
    return usedBytes - length;
  }

  /** Lets go of the half-filled slab. */
  void release() {
    if (current != null) {
      current.release();
      current = null;
    }
  }
}
