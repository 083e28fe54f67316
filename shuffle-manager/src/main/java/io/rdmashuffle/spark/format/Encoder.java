package io.rdmashuffle.spark.format;

import java.io.IOException;
import java.util.Arrays;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/**
 * Compresses one piece after another into a stream, with the same state. Spark's reader takes any
 * series of pieces for one block. Closing it leaves the stream open.
 */
public abstract class Encoder implements AutoCloseable {
  private static final int FIRST_BUFFER_BYTES = 2 << 10;

  private final int frameBytes;
  private byte[] plain;
  private int filled;

  Encoder(int frameBytes) {
    this.frameBytes = frameBytes;
    plain = new byte[Math.min(frameBytes, FIRST_BUFFER_BYTES)];
  }

  /** The bytes are addressed as {@link Platform} addresses them. */
  public final void append(@Nullable Object base, long offset, int length) throws IOException {
    for (int done = 0; done < length; ) {
      if (filled == frameBytes) {
        flush();
      } else if (filled == plain.length) {
        plain = Arrays.copyOf(plain, Math.min(frameBytes, 4 * filled));
      }
      int count = Math.min(length - done, plain.length - filled);
      Platform.copyMemory(
          base, offset + done, plain, Platform.BYTE_ARRAY_OFFSET + (long) filled, count);
      filled += count;
      done += count;
    }
  }

  /** Writes out the rest of a piece, which must not be empty. */
  public final void endPiece() throws IOException {
    flush();
    writeEnd();
  }

  private void flush() throws IOException {
    writeFrame(plain, filled);
    filled = 0;
  }

  abstract void writeFrame(byte[] plain, int length) throws IOException;

  void writeEnd() throws IOException {}

  @Override
  public void close() throws IOException {}
}
