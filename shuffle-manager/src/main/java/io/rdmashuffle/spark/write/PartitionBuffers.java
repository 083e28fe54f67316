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

  private static final class Chain {
    long lastHeader;
    int lastChunkBytes;
    int firstPage;
    int firstOffset;
    int chunkCount;
  }

  private final Pages pages;
  private final @Nullable Chain[] chains;

  // Each partition's free space, as Platform addresses it. In a Chain, each row would wait for it.
  private final @Nullable Object[] bases;
  private final long[] cursors;
  private final int[] rooms;

  private final int maxChunkBytes;
  private final byte[] sizeBytes = new byte[Integer.BYTES];
  private int page;
  private int pageUsed;
  private int pageRoom;

  PartitionBuffers(int partitionCount, Pages pages) {
    this.pages = pages;
    chains = new Chain[partitionCount];
    bases = new Object[partitionCount];
    cursors = new long[partitionCount];
    rooms = new int[partitionCount];
    int share = OPEN_CHUNKS_BYTES / Math.max(1, partitionCount) & -CACHE_LINE_BYTES;
    maxChunkBytes = Math.max(512, Math.min(16 << 10, share));
  }

  /** Appends the length, big-endian, and then the bytes. */
  void appendSized(int partition, @Nullable Object base, long offset, int length)
      throws IOException {
    int size = IS_BIG_ENDIAN ? length : Integer.reverseBytes(length);
    int room = rooms[partition] - Integer.BYTES;
    if (length <= room) {
      Object to = bases[partition];
      long cursor = cursors[partition];
      cursors[partition] = cursor + Integer.BYTES + length;
      rooms[partition] = room - length;
      Platform.putInt(to, cursor, size);
      copyRow(base, offset, to, cursor + Integer.BYTES, length);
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
    for (int done = 0; done < length; ) {
      if (rooms[partition] == 0) {
        extend(partition);
      }
      int count = Math.min(length - done, rooms[partition]);
      Platform.copyMemory(base, offset + done, bases[partition], cursors[partition], count);
      cursors[partition] += count;
      rooms[partition] -= count;
      done += count;
    }
  }

  private void extend(int partition) throws IOException {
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
      Platform.putInt(bases[partition], chain.lastHeader + NEXT_PAGE, page);
      Platform.putInt(bases[partition], chain.lastHeader + NEXT_OFFSET, pageUsed);
    }
    int wanted = Math.max(FIRST_CHUNK_BYTES, chain.lastChunkBytes * 3 / 2 & -Long.BYTES);
    int bytes = Math.min(Math.min(wanted, maxChunkBytes), pageRoom);
    MemoryBlock memory = pages.get(page);
    long header = memory.getBaseOffset() + pageUsed;
    Object base = memory.getBaseObject();
    // The CPU fetches these lines together now. Left to the records, each would wait for memory.
    for (int line = 0; line < bytes; line += CACHE_LINE_BYTES) {
      Platform.putByte(base, header + line, (byte) 0);
    }
    bases[partition] = base;
    cursors[partition] = header + HEADER_BYTES;
    rooms[partition] = bytes - HEADER_BYTES;
    chain.lastHeader = header;
    chain.lastChunkBytes = bytes;
    chain.chunkCount++;
    Platform.putInt(base, header + CAPACITY, rooms[partition]);
    pageUsed += bytes;
    pageRoom -= bytes;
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
      encoder.append(
          base, header + HEADER_BYTES, left == 1 ? capacity - rooms[partition] : capacity);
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
    Arrays.fill(bases, null);
    Arrays.fill(rooms, 0);
    pageRoom = 0;
    pages.freeAll();
  }
}
