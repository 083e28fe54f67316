package io.rdmashuffle.transport.serve;

import io.rdmashuffle.transport.api.IndexFormat;
import io.rdmashuffle.transport.api.MapOutputStore;
import io.rdmashuffle.transport.connection.Resources;
import io.rdmashuffle.transport.verbs.HeldFile;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A map output's two files, open for pushing. Counts its references. For any thread. */
final class OpenOutput {
  private static final int SHORT_INDEX_BYTES = 32 << 10;

  /** The heap that copies of indexes may take together. */
  private static final Semaphore COPY_BYTES =
      new Semaphore((int) Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 128));

  private final FileChannel data;
  private final FileChannel index;

  /** Of a short index. It saves one of the two system calls that a block costs. */
  private final @Nullable ByteBuffer indexCopy;

  private final IndexFormat format;
  private final long dataBytes;
  private final long partitions;
  private final AtomicInteger references = new AtomicInteger(1);

  /** Copying its index pays only if it stays open for more than one block. */
  OpenOutput(MapOutputStore.OutputFiles files, boolean mayStayOpen) throws IOException {
    format = files.format();
    try (Resources opened = new Resources();
        HeldFile heldIndex = HeldFile.of(files.index(), files.owner());
        HeldFile heldData = HeldFile.of(files.data(), files.owner())) {
      index = opened.add(FileChannel.open(heldIndex.path()));
      data = opened.add(FileChannel.open(heldData.path()));
      long indexBytes = index.size();
      partitions = format.partitions(indexBytes);
      dataBytes = data.size();
      indexCopy = mayStayOpen ? copyIfShort(index, indexBytes) : null;
      opened.handOver();
    }
  }

  private static @Nullable ByteBuffer copyIfShort(FileChannel index, long size) throws IOException {
    if (size > Math.min(SHORT_INDEX_BYTES, COPY_BYTES.availablePermits())) {
      return null;
    }
    ByteBuffer copy = ByteBuffer.allocate((int) size);
    readFully(index, copy, 0);
    return COPY_BYTES.tryAcquire(copy.capacity()) ? copy : null;
  }

  /** Where a block lies in the data file. */
  record Range(long start, long length) {}

  /** Checks the request against the index, and the index against the data. */
  Range rangeOf(int start, int end, ByteBuffer scratch) throws IOException {
    if (start < 0 || start > end || end > partitions) {
      throw new IOException("the index has no such partitions");
    }
    boolean adjacent = (long) (end - start) * format.rowBytes() == Long.BYTES;
    readIndex(
        scratch.clear().limit(adjacent ? 2 * Long.BYTES : Long.BYTES),
        (long) start * format.rowBytes());
    if (!adjacent) {
      readIndex(scratch.limit(2 * Long.BYTES), (long) end * format.rowBytes());
    }
    long from = format.offset(start, scratch.getLong(0), partitions, dataBytes);
    long to = format.offset(end, scratch.getLong(Long.BYTES), partitions, dataBytes);
    if (from < 0 || from > to || to > dataBytes) {
      throw new IOException("the index does not match the data");
    }
    return new Range(from, to - from);
  }

  private void readIndex(ByteBuffer target, long position) throws IOException {
    if (indexCopy == null) {
      readFully(index, target, position);
    } else if (position + target.remaining() > indexCopy.capacity()) {
      throw new EOFException();
    } else {
      target.put(target.position(), indexCopy, (int) position, target.remaining());
      target.position(target.limit());
    }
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
      COPY_BYTES.release(indexCopy == null ? 0 : indexCopy.capacity());
      try (data) {
        index.close();
      } catch (IOException e) {
        // Nothing was written, so nothing is lost.
      }
    }
  }
}
