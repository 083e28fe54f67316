package io.rdmashuffle.spark.write;

import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.channels.FileChannel;
import java.util.Arrays;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.apache.spark.network.util.JavaUtils;
import org.jspecify.annotations.Nullable;

/**
 * Appends to a new file in large writes, whatever a codec flushes, and reports the time spent in
 * the file system. The file is made only when the buffer overflows. Closing deletes it, unless it
 * was {@linkplain #keep kept}.
 */
final class FileSink extends OutputStream {
  private static final int FIRST_BUFFER_BYTES = 1 << 10;

  private final Supplier<File> name;
  private final int bufferBytes;
  private final LongConsumer nanosSpent;
  private byte[] buffer = new byte[FIRST_BUFFER_BYTES];
  private int filled;
  private long writtenBytes;
  private @Nullable File path;
  private @Nullable RandomAccessFile file;

  FileSink(Supplier<File> name, int bufferBytes, LongConsumer nanosSpent) {
    this.name = name;
    this.bufferBytes = bufferBytes;
    this.nanosSpent = nanosSpent;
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
    for (int done = 0; done < length; ) {
      if (filled >= bufferBytes) {
        writeOut();
      } else if (filled == buffer.length) {
        buffer = Arrays.copyOf(buffer, (int) Math.min(bufferBytes, 4L * (filled + length)));
      }
      int count = Math.min(length - done, buffer.length - filled);
      System.arraycopy(bytes, offset + done, buffer, filled, count);
      filled += count;
      done += count;
    }
  }

  private RandomAccessFile writeOut() throws IOException {
    long start = System.nanoTime();
    if (file == null) {
      path = name.get();
      // Not truncated, since ext4 would then write the file out as it is closed. Not in append mode
      // either, since the kernel can't copy into such a file.
      file = new RandomAccessFile(path, "rw");
    }
    file.write(buffer, 0, filled);
    writtenBytes += filled;
    filled = 0;
    nanosSpent.accept(System.nanoTime() - start);
    return file;
  }

  /** Appends all its bytes to another sink. The kernel copies those that are in its file. */
  void moveTo(FileSink target) throws IOException {
    if (file != null) {
      FileChannel into = target.writeOut().getChannel();
      long start = System.nanoTime();
      for (long done = 0; done < writtenBytes; ) {
        long count = file.getChannel().transferTo(done, writtenBytes - done, into);
        if (count == 0) {
          throw new IOException(path + " is shorter than what was written to it");
        }
        done += count;
      }
      target.writtenBytes += writtenBytes;
      nanosSpent.accept(System.nanoTime() - start);
    }
    target.write(buffer, 0, filled);
  }

  /** Completes and closes the file and, if {@code sync}, waits for the disk. */
  File keep(boolean sync) throws IOException {
    try (RandomAccessFile whole = writeOut()) {
      if (sync) {
        long start = System.nanoTime();
        whole.getFD().sync();
        nanosSpent.accept(System.nanoTime() - start);
      }
    }
    File kept = requireNonNull(path);
    path = null;
    return kept;
  }

  @Override
  public void close() {
    JavaUtils.closeQuietly(file);
    if (path != null) {
      var unused = path.delete();
    }
  }
}
