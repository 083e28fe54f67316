package io.rdmashuffle.transport.fetch;

import io.rdmashuffle.transport.api.Chunk;
import io.rdmashuffle.transport.connection.Work;
import io.rdmashuffle.transport.memory.Slab;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A chunk on its way to the receiver. For a READ it is also the posted work. */
final class Piece implements Chunk, Work {
  private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

  final int block;
  @Nullable Piece next;
  private final Fetch fetch;
  private final @Nullable Slab slab;
  private final int offset;
  private final int length;
  private final boolean last;
  private final boolean pushed;

  /** Takes over a reference to the slab. An empty block has none. */
  Piece(
      Fetch fetch,
      int block,
      @Nullable Slab slab,
      int offset,
      int length,
      boolean last,
      boolean pushed) {
    this.fetch = fetch;
    this.block = block;
    this.slab = slab;
    this.offset = offset;
    this.length = length;
    this.last = last;
    this.pushed = pushed;
  }

  @Override
  public int length() {
    return length;
  }

  @Override
  public boolean isLast() {
    return last;
  }

  @Override
  public boolean wasPushed() {
    return pushed;
  }

  @Override
  public ByteBuffer bytes() {
    return slab == null ? NOTHING.duplicate() : slab.view(offset, length);
  }

  @Override
  public boolean keep() {
    return slab == null || slab.lend();
  }

  @Override
  public void release() {
    if (slab != null) {
      slab.release();
    }
  }

  @Override
  public void completed() {
    fetch.onRead(this);
  }

  @Override
  public void abandoned() {
    release();
  }
}
