package io.rdmashuffle.transport.files;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/** One block of a file, which stays open, and readable though deleted, until this is closed. */
public final class FileRange implements AutoCloseable {
  interface Source {
    void read(ByteBuffer target, long position, long blockBytes) throws IOException;
  }

  private final SharedFile file;
  private final Source source;
  private final long start;
  private final long length;

  /** Takes over one reference to the file. */
  FileRange(SharedFile file, Source source, long start, long length) {
    this.source = source;
    this.file = file;
    this.start = start;
    this.length = length;
  }

  /** For a file that is no map output, such as a downloaded block or a spill. */
  public static FileRange open(Path file, long start, long length) throws IOException {
    SharedFile opened = new SharedFile(file, null);
    return new FileRange(
        opened, (target, position, blockBytes) -> opened.read(target, position), start, length);
  }

  public long length() {
    return length;
  }

  /** Fills what remains of the target, from that offset in the block. No interrupt stops it. */
  public void read(ByteBuffer target, long offset) throws IOException {
    source.read(target, start + offset, length);
  }

  @Override
  public void close() {
    file.close();
  }
}
