package io.rdmashuffle.transport.fetch;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.transport.api.Chunk;
import io.rdmashuffle.transport.connection.Work;
import io.rdmashuffle.transport.memory.Slab;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A chunk on its way to the receiver. For a READ it is also the posted work. */
final class Piece implements Chunk, Work {
  /** Hears how a READ has ended. */
  interface Reader {
    void onRead(Piece piece);

    void onRefused();
  }

  private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

  final int block;
  @Nullable Piece next;
  private final @Nullable Reader reader;
  private final @Nullable Slab slab;
  private int offset;
  private int length;
  private final boolean last;

  /** Takes over a reference to the slab. An empty block has none, and a pushed one no reader. */
  Piece(
      @Nullable Reader reader,
      int block,
      @Nullable Slab slab,
      int offset,
      int length,
      boolean last) {
    this.reader = reader;
    this.block = block;
    this.slab = slab;
    this.offset = offset;
    this.length = length;
    this.last = last;
  }

  void skip(int bytes) {
    offset += bytes;
    length -= bytes;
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
    return reader == null;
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
    requireNonNull(reader).onRead(this);
  }

  @Override
  public void refused() {
    requireNonNull(reader).onRefused();
  }

  @Override
  public void abandoned() {
    release();
  }
}
