package io.rdmashuffle.transport.files;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/** One block of a file, which stays open, and readable though deleted, until this is closed. */
public final class FileRange implements AutoCloseable {
  private final SharedFile file;
  private final long start;
  private final long length;

  /** Takes over one reference to the file. */
  FileRange(SharedFile file, long start, long length) {
    this.file = file;
    this.start = start;
    this.length = length;
  }

  /** For a file that has no index, such as a downloaded block. */
  public static FileRange open(Path file, long start, long length) throws IOException {
    return new FileRange(new SharedFile(file, null), start, length);
  }

  public long length() {
    return length;
  }

  /** Fills what remains of the target, from that offset in the block. No interrupt stops it. */
  public void read(ByteBuffer target, long offset) throws IOException {
    file.read(target, start + offset);
  }

  @Override
  public void close() {
    file.close();
  }
}
