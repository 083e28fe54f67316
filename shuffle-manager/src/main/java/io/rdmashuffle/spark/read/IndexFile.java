package io.rdmashuffle.spark.read;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/**
 * A map output's index: the offset of each partition, and then the end, as big-endian longs. It
 * keeps the entries that follow the last one read, since the next tasks will want those.
 */
final class IndexFile implements Closeable {
  private static final int KEPT_ENTRIES = 128;

  private final FileChannel file;
  private final ByteBuffer kept = ByteBuffer.allocate(KEPT_ENTRIES * Long.BYTES);
  private int firstKept;

  IndexFile(FileChannel file) {
    this.file = file;
  }

  long offsetOf(int partition) throws IOException {
    if (partition < firstKept || partition - firstKept >= kept.position() / Long.BYTES) {
      firstKept = partition;
      for (kept.clear(); kept.position() < Long.BYTES; ) {
        if (file.read(kept, (long) partition * Long.BYTES + kept.position()) < 0) {
          throw new IOException("its index file is cut short");
        }
      }
    }
    return kept.getLong((partition - firstKept) * Long.BYTES);
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
