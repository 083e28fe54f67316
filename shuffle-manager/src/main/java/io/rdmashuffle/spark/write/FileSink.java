package io.rdmashuffle.spark.write;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.function.LongConsumer;
import java.util.zip.Checksum;
import org.jspecify.annotations.Nullable;

/**
 * Appends to a file in large writes, whatever a codec flushes. It counts the bytes, sums them, and
 * reports the time spent in the file system. Only {@link #finish} writes out the last bytes.
 */
final class FileSink extends OutputStream {
  private static final int FIRST_BUFFER_BYTES = 1 << 10;
  private static final int BUFFER_BYTES = 128 << 10;

  private final FileOutputStream file;
  private final @Nullable Checksum checksum;
  private final LongConsumer nanosSpent;
  private byte[] buffer = new byte[FIRST_BUFFER_BYTES];
  private int filled;
  private long writtenBytes;

  FileSink(File path, @Nullable Checksum checksum, LongConsumer nanosSpent) throws IOException {
    long start = System.nanoTime();
    // Not truncated: ext4 would then write the file out as it is closed.
    file = new FileOutputStream(path, true);
    this.checksum = checksum;
    this.nanosSpent = nanosSpent;
    nanosSpent.accept(System.nanoTime() - start);
  }

  long position() {
    return writtenBytes + filled;
  }

  @Override
  public void write(int value) throws IOException {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    if (checksum != null) {
      checksum.update(bytes, offset, length);
    }
    for (int done = 0; done < length; ) {
      if (filled == BUFFER_BYTES) {
        finish(false);
      } else if (filled == buffer.length) {
        buffer = Arrays.copyOf(buffer, BUFFER_BYTES);
      }
      int count = Math.min(length - done, buffer.length - filled);
      System.arraycopy(bytes, offset + done, buffer, filled, count);
      filled += count;
      done += count;
    }
  }

  /** Hands the file system what is buffered and, if {@code sync}, waits for the disk. */
  void finish(boolean sync) throws IOException {
    long start = System.nanoTime();
    file.write(buffer, 0, filled);
    writtenBytes += filled;
    filled = 0;
    if (sync) {
      file.getFD().sync();
    }
    nanosSpent.accept(System.nanoTime() - start);
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
