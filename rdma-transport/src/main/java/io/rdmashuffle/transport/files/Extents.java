package io.rdmashuffle.transport.files;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Decides what to read ahead in one file that has missed the page cache. An extent is the stretch
 * around a small block, which that block's neighbours will soon want. For any thread.
 *
 * <p>No byte is read ahead twice in one pass over the file. Reading an evicted extent again would
 * evict others, and multiply the disk's work.
 */
final class Extents {
  static final int MAX_BYTES = 512 << 10;

  /** A read this long uses a disk well by itself. */
  static final int LARGE_BYTES = MAX_BYTES / 2;

  /** The smallest extent. */
  static final int GRAIN_BYTES = 32 << 10;

  /** An extent is halved when a fifth of its bytes have to be read again. */
  private static final int LOSS_WEIGHT = 4;

  /** It is doubled when so many extents' worth have been found in the cache. */
  private static final int PROOFS = 8;

  /** The file counts as cached again when so many extents in a row were. */
  private static final int COLDEST = 4;

  private static final int MAX_PATIENCE = 16;

  record Extent(long start, int length) {}

  private final long fileBytes;

  /** Whoever asks for this byte again begins another pass. */
  private final long firstMiss;

  /** For each grain, the size of the extent that read it, or zero. Sizes are in grains. */
  private final byte[] readAs;

  private int size = MAX_BYTES / GRAIN_BYTES / 2;
  private long score;

  /** Doubles with each try of the smallest extent that fails, and so puts off the next. */
  private int patience = 1;

  private long furthest;
  private volatile int coldness = COLDEST;

  Extents(long fileBytes, long firstMiss) {
    this.fileBytes = fileBytes;
    this.firstMiss = firstMiss;
    furthest = firstMiss;
    readAs = new byte[grainOf(fileBytes - 1) + 1];
  }

  private static int grainOf(long position) {
    return (int) (position / GRAIN_BYTES);
  }

  long fileBytes() {
    return fileBytes;
  }

  boolean isCold() {
    return coldness > 0;
  }

  /** What to read before this small block, if anything. Only one of its neighbours is told to. */
  synchronized @Nullable Extent claim(long start, int length) {
    long end = start + length;
    if (start <= firstMiss && firstMiss < end) {
      Arrays.fill(readAs, (byte) 0);
    }
    furthest = Math.max(furthest, end);
    // A limit reads only the first partitions, so extents start small there.
    int grains = Math.min(size, Integer.highestOneBit(grainOf(furthest)));
    int from = grainOf(start);
    int to = Math.min(readAs.length, grainOf(end - 1) + 1);
    while (from < to && readAs[from] != 0) {
      from++;
    }
    while (from < to && readAs[to - 1] != 0) {
      to--;
    }
    if (from >= to || grains == 0) {
      return null;
    }
    while (from % grains != 0 && readAs[from - 1] == 0) {
      from--;
    }
    while (to % grains != 0 && to < readAs.length && readAs[to] == 0) {
      to++;
    }
    Arrays.fill(readAs, from, to, (byte) grains);
    long first = (long) from * GRAIN_BYTES;
    return new Extent(first, (int) (Math.min(fileBytes, (long) to * GRAIN_BYTES) - first));
  }

  synchronized void onExtentRead(long diskBytes) {
    coldness = diskBytes > 0 ? COLDEST : coldness - 1;
  }

  /** {@code diskBytes} is what the disk had to read for this small block. */
  synchronized void onBlockRead(long start, int length, long diskBytes) {
    if (diskBytes > 0) {
      coldness = COLDEST;
    }
    int extent = start < fileBytes ? readAs[grainOf(start)] : 0;
    if (size == 0) {
      // Nothing shows whether extents would fit again, so try now and then.
      score += length;
    } else if (extent != 0 && extent <= size) {
      score += diskBytes == 0 ? length : -LOSS_WEIGHT * diskBytes;
    }
    if (score < (long) -size * GRAIN_BYTES) {
      resize(extent / 2);
    } else if (score > (long) PROOFS * (size == 0 ? patience : size) * GRAIN_BYTES) {
      resize(Math.min(MAX_BYTES / GRAIN_BYTES, Math.max(1, 2 * size)));
    }
  }

  private void resize(int grains) {
    patience = grains == 0 ? Math.min(MAX_PATIENCE, 2 * patience) : grains == 1 ? patience : 1;
    size = grains;
    score = 0;
  }
}
