package io.rdmashuffle.transport.memory;

import io.rdmashuffle.transport.verbs.MemoryRegion;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** One buffer of a pool, with a key that covers exactly it. Counts its references. */
public final class Slab {
  private final Predicate<Slab> mayLend;
  private final Consumer<Slab> recycle;
  private final int number;
  private final MemoryRegion region;
  private final ByteBuffer bytes;
  final AtomicInteger references = new AtomicInteger();
  volatile boolean lent;

  Slab(
      int number,
      MemoryRegion region,
      ByteBuffer bytes,
      Predicate<Slab> mayLend,
      Consumer<Slab> recycle) {
    this.mayLend = mayLend;
    this.recycle = recycle;
    this.number = number;
    this.region = region;
    this.bytes = bytes;
  }

  public int number() {
    return number;
  }

  public MemoryRegion region() {
    return region;
  }

  public ByteBuffer view(int offset, int length) {
    return bytes.slice(offset, length);
  }

  public long getLong(int offset) {
    return bytes.getLong(offset);
  }

  public void retain() {
    references.incrementAndGet();
  }

  /** Retains it for a consumer, who may hold it for any time, unless too many slabs are held so. */
  public boolean lend() {
    if (!lent && !mayLend.test(this)) {
      return false;
    }
    retain();
    return true;
  }

  public void release() {
    if (references.decrementAndGet() == 0) {
      recycle.accept(this);
    }
  }
}
