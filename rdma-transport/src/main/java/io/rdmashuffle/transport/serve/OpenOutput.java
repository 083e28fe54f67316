package io.rdmashuffle.transport.serve;

import io.rdmashuffle.transport.api.IndexFormat;
import io.rdmashuffle.transport.api.MapOutputStore;
import io.rdmashuffle.transport.connection.Resources;
import io.rdmashuffle.transport.verbs.HeldFile;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.concurrent.atomic.AtomicInteger;

/** A map output's two files, open for pushing. Counts its references. For any thread. */
final class OpenOutput {
  private final FileChannel data;
  private final FileChannel index;
  private final IndexFormat format;
  private final long dataBytes;
  private final long partitions;
  private final AtomicInteger references = new AtomicInteger(1);

  OpenOutput(MapOutputStore.OutputFiles files) throws IOException {
    format = files.format();
    try (Resources opened = new Resources();
        HeldFile heldIndex = HeldFile.of(files.index(), files.owner());
        HeldFile heldData = HeldFile.of(files.data(), files.owner())) {
      index = opened.add(FileChannel.open(heldIndex.path()));
      data = opened.add(FileChannel.open(heldData.path()));
      partitions = format.partitions(index.size());
      dataBytes = data.size();
      opened.handOver();
    }
  }

  /** Where a block lies in the data file. */
  record Range(long start, long length) {}

  /** Checks the request against the index, and the index against the data. */
  Range rangeOf(int start, int end, ByteBuffer scratch) throws IOException {
    if (start < 0 || start > end || end > partitions) {
      throw new IOException("the index has no such partitions");
    }
    boolean adjacent = (long) (end - start) * format.rowBytes() == Long.BYTES;
    readFully(
        index,
        scratch.clear().limit(adjacent ? 2 * Long.BYTES : Long.BYTES),
        (long) start * format.rowBytes());
    if (!adjacent) {
      readFully(index, scratch.limit(2 * Long.BYTES), (long) end * format.rowBytes());
    }
    long from = format.offset(start, scratch.getLong(0), partitions, dataBytes);
    long to = format.offset(end, scratch.getLong(Long.BYTES), partitions, dataBytes);
    if (from < 0 || from > to || to > dataBytes) {
      throw new IOException("the index does not match the data");
    }
    return new Range(from, to - from);
  }

  void read(ByteBuffer target, long position) throws IOException {
    readFully(data, target, position);
  }

  private static void readFully(FileChannel file, ByteBuffer target, long position)
      throws IOException {
    long origin = position - target.position();
    while (target.hasRemaining()) {
      if (file.read(target, origin + target.position()) < 0) {
        throw new EOFException();
      }
    }
  }

  OpenOutput retain() {
    references.incrementAndGet();
    return this;
  }

  void release() {
    if (references.decrementAndGet() == 0) {
      try (data) {
        index.close();
      } catch (IOException e) {
        // Nothing was written, so nothing is lost.
      }
    }
  }
}
