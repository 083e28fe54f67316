package io.rdmashuffle.spark.format;

import java.io.IOException;
import java.util.Arrays;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/**
 * Compresses bytes into frames, with the same state for all. A piece is a series of frames with the
 * codec's ending, and Spark's reader takes any series of pieces for one block. No frame depends on
 * another, so one encoder can serve many partitions in turn. Closing it leaves the stream open.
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

  /** The most bytes that go into one frame. */
  public final int frameBytes() {
    return frameBytes;
  }

  /** Whether Spark's stream for this codec keeps a frame's worth of bytes outside the heap. */
  public boolean buffersOffHeap() {
    return false;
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

  /** Writes out all that was appended, so that another partition's bytes can follow. */
  public void endFrame() throws IOException {
    flush();
  }

  /**
   * Writes out the rest of a piece, of which at least one byte must have been appended since the
   * last frame.
   */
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
