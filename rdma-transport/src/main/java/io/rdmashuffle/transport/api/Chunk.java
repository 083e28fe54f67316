package io.rdmashuffle.transport.api;

import java.nio.ByteBuffer;

/** Bytes of a block, in registered memory. */
public interface Chunk {
  int length();

  boolean isLast();

  /** Whether the peer wrote it, rather than our READ fetching it. */
  boolean wasPushed();

  /** A new view of the bytes. */
  ByteBuffer bytes();

  /**
   * Asks to hold the memory past {@link BlockReceiver#onChunk}. If this returns true, call {@link
   * #release} once, on any thread. If not, too much is lent already: copy the bytes.
   */
  boolean keep();

  void release();
}
