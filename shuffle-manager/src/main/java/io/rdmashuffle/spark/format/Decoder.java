package io.rdmashuffle.spark.format;

import java.io.IOException;

/**
 * Decompresses one block after another, with the same state, a window at a time. Whatever the bytes
 * say, it checks each length before it allocates, and fails only with an IOException. That is never
 * an EOFException, which Spark's deserializers take for a block's proper end.
 */
public abstract class Decoder implements AutoCloseable {
  private byte[] window = new byte[0];

  Decoder() {}

  /** Forgets a block that was not read to its end. */
  public void reset() {}

  /** Puts the block's next bytes at the start of the window. Returns how many: 0 at its end. */
  public abstract int decode(StoredBytes block) throws IOException;

  /** It may be another array after each {@link #decode}. */
  public final byte[] window() {
    return window;
  }

  final byte[] windowOf(int length) {
    if (window.length < length) {
      // With some room, or a series of growing blocks would each allocate.
      window = new byte[Math.max(length, Math.min(2 * length, 32 << 10))];
    }
    return window;
  }

  @Override
  public void close() {}
}
