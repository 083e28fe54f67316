package io.rdmashuffle.spark.write;

import io.rdmashuffle.spark.format.Encoder;
import java.io.IOException;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.memory.MemoryBlock;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of each partition, in the order of their arrival, as a chain of chunks cut from pages.
 * Chunks start small and grow, so that any number of partitions wastes little. A record may cross
 * chunks, and even a spill.
 *
 * <pre>chunk:  nextPage:4 nextOffset:4 capacity:4 bytes</pre>
 */
final class PartitionBuffers {
  private static final int NEXT_PAGE = 0;
  private static final int NEXT_OFFSET = 4;
  private static final int CAPACITY = 8;
  private static final int HEADER_BYTES = 12;
  private static final int FIRST_CHUNK_BYTES = 128;
  private static final int CACHE_LINE_BYTES = 64;

  /** What the last chunks of all chains should add up to, to stay in a core's own cache. */
  private static final int OPEN_CHUNKS_BYTES = 256 << 10;

  /** Up to this size, a loop is quicker than a call of the JVM's copy routine. */
  private static final int SHORT_ROW_BYTES = 128;

  private static final boolean IS_BIG_ENDIAN = ByteOrder.nativeOrder().equals(ByteOrder.BIG_ENDIAN);

  /** Where a chain begins, and its last chunk, as {@link Platform} addresses it. */
  private static final class Chain {
    @Nullable Object base;
    long cursor;
    int room;
    int lastChunkBytes;
    int firstPage;
    int firstOffset;
    int chunkCount;

    long lastHeader() {
      return cursor + room - lastChunkBytes;
    }
  }

  private final Pages pages;
  private final @Nullable Chain[] chains;
  private final int maxChunkBytes;
  private final byte[] sizeBytes = new byte[Integer.BYTES];
  private int page;
  private int pageUsed;
  private int pageRoom;

  PartitionBuffers(int partitionCount, Pages pages) {
    this.pages = pages;
    chains = new Chain[partitionCount];
    int share = OPEN_CHUNKS_BYTES / Math.max(1, partitionCount) & -CACHE_LINE_BYTES;
    maxChunkBytes = Math.max(512, Math.min(16 << 10, share));
  }

  /** Appends the length, big-endian, and then the bytes. */
  void appendSized(int partition, @Nullable Object base, long offset, int length)
      throws IOException {
    int size = IS_BIG_ENDIAN ? length : Integer.reverseBytes(length);
    Chain chain = chains[partition];
    if (chain != null && length <= chain.room - Integer.BYTES) {
      long cursor = chain.cursor;
      Platform.putInt(chain.base, cursor, size);
      copyRow(base, offset, chain.base, cursor + Integer.BYTES, length);
      chain.cursor = cursor + Integer.BYTES + length;
      chain.room -= Integer.BYTES + length;
    } else {
      Platform.putInt(sizeBytes, Platform.BYTE_ARRAY_OFFSET, size);
      append(partition, sizeBytes, Platform.BYTE_ARRAY_OFFSET, Integer.BYTES);
      append(partition, base, offset, length);
    }
  }

  private static void copyRow(
      @Nullable Object from, long fromOffset, @Nullable Object to, long toOffset, int length) {
    if (length > SHORT_ROW_BYTES || length % Long.BYTES != 0) {
      Platform.copyMemory(from, fromOffset, to, toOffset, length);
      return;
    }
    for (int done = 0; done < length; done += Long.BYTES) {
      Platform.putLong(to, toOffset + done, Platform.getLong(from, fromOffset + done));
    }
  }

  void append(int partition, @Nullable Object base, long offset, int length) throws IOException {
    Chain chain = chains[partition];
    for (int done = 0; done < length; ) {
      if (chain == null || chain.room == 0) {
        chain = extend(partition);
      }
      int count = Math.min(length - done, chain.room);
      Platform.copyMemory(base, offset + done, chain.base, chain.cursor, count);
      chain.cursor += count;
      chain.room -= count;
      done += count;
    }
  }

  private Chain extend(int partition) throws IOException {
    if (pageRoom < FIRST_CHUNK_BYTES) {
      // First, since it may spill, which ends every chain.
      page = pages.add();
      pageUsed = 0;
      pageRoom = (int) pages.get(page).size();
    }
    Chain chain = chains[partition];
    if (chain == null) {
      chain = new Chain();
      chain.firstPage = page;
      chain.firstOffset = pageUsed;
      chains[partition] = chain;
    } else {
      Platform.putInt(chain.base, chain.lastHeader() + NEXT_PAGE, page);
      Platform.putInt(chain.base, chain.lastHeader() + NEXT_OFFSET, pageUsed);
    }
    int wanted = Math.max(FIRST_CHUNK_BYTES, chain.lastChunkBytes * 3 / 2 & -Long.BYTES);
    int bytes = Math.min(Math.min(wanted, maxChunkBytes), pageRoom);
    MemoryBlock memory = pages.get(page);
    long header = memory.getBaseOffset() + pageUsed;
    chain.base = memory.getBaseObject();
    // The CPU fetches these lines together now. Left to the records, each would wait for memory.
    for (int line = 0; line < bytes; line += CACHE_LINE_BYTES) {
      Platform.putByte(chain.base, header + line, (byte) 0);
    }
    chain.cursor = header + HEADER_BYTES;
    chain.room = bytes - HEADER_BYTES;
    chain.lastChunkBytes = bytes;
    chain.chunkCount++;
    Platform.putInt(chain.base, header + CAPACITY, chain.room);
    pageUsed += bytes;
    pageRoom -= bytes;
    return chain;
  }

  /** Writes what a partition holds as one piece, or nothing if it holds nothing. */
  void encode(int partition, Encoder encoder) throws IOException {
    Chain chain = chains[partition];
    if (chain == null) {
      return;
    }
    int nextPage = chain.firstPage;
    int nextOffset = chain.firstOffset;
    for (int left = chain.chunkCount; left > 0; left--) {
      MemoryBlock memory = pages.get(nextPage);
      Object base = memory.getBaseObject();
      long header = memory.getBaseOffset() + nextOffset;
      int capacity = Platform.getInt(base, header + CAPACITY);
      encoder.append(base, header + HEADER_BYTES, left == 1 ? capacity - chain.room : capacity);
      nextPage = Platform.getInt(base, header + NEXT_PAGE);
      nextOffset = Platform.getInt(base, header + NEXT_OFFSET);
    }
    encoder.endPiece();
  }

  int partitionCount() {
    return chains.length;
  }

  /** Forgets every byte, and gives the memory back. */
  void clear() {
    Arrays.fill(chains, null);
    pageRoom = 0;
    pages.freeAll();
  }
}
