package io.rdmashuffle.transport.files;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Reads one of a map output's files. Once that has missed the page cache, a small block's whole
 * {@linkplain Extents extent} is read into the cache first. No lock is held meanwhile: a neighbour
 * reads its own block, and the kernel has it wait for the same pages. For any thread.
 */
public final class ReadAhead {
  /** Takes bytes that nobody looks at, so all threads share it. A block can span two extents. */
  private static final class Sink {
    private static final ByteBuffer BYTES = allocate();

    private static ByteBuffer allocate() {
      try {
        return ByteBuffer.allocateDirect(2 * Extents.MAX_BYTES);
      } catch (OutOfMemoryError e) {
        // Nothing is read ahead then, and the job goes on.
        return ByteBuffer.allocate(0);
      }
    }

    static ByteBuffer of(int length) {
      return BYTES.slice(0, Math.min(length, BYTES.capacity()));
    }
  }

  /**
   * Of the cold blocks that the engine reads itself, one in so many is tried first. If all were,
   * the kernel would take their pages for popular, and evict unread extents in their place.
   */
  private static final int PROBE_PERIOD = 8;

  private final SharedFile file;
  private final String path;
  private volatile @Nullable Extents extents;

  /** The file stays the caller's. */
  ReadAhead(SharedFile file, String path) {
    this.file = file;
    this.path = path;
    extents = ColdFiles.OF_PROCESS.find(path);
  }

  /** For a block that the engine's own server is about to send from its file. Never fails. */
  public static void beforeSending(String path, long start, long length) {
    beforeReading(path, start, length);
    DiskMeter.ofThread().onSend();
  }

  /** The same on a thread that also does other work, so the engine's reads can't be counted. */
  public static void beforeReading(String path, long start, long length) {
    DiskUse.ASKED_BYTES.add(length);
    if (length == 0 || length >= Extents.LARGE_BYTES) {
      return;
    }
    DiskMeter meter = DiskMeter.ofThread();
    Extents cold = ifCold(ColdFiles.OF_PROCESS.find(path));
    Extents.Extent extent = cold == null ? null : cold.claim(start, (int) length);
    boolean probes =
        cold != null ? ThreadLocalRandom.current().nextInt(PROBE_PERIOD) == 0 : meter.isDue();
    if (extent == null && !probes) {
      return;
    }
    try (SharedFile file = new SharedFile(Path.of(path), null)) {
      ReadAhead ahead = new ReadAhead(file, path);
      ahead.readExtent(meter, extent);
      if (probes) {
        ahead.readBlock(meter, Sink.of((int) length), start, cold != null ? PROBE_PERIOD : 1);
      }
    } catch (IOException e) {
      // The engine meets the same fault next, and reports it.
    }
  }

  /** Fills what remains of the target, with part or all of a block that is so long. */
  void read(ByteBuffer target, long position, long blockBytes) throws IOException {
    if (!target.hasRemaining()) {
      return;
    }
    DiskMeter meter = DiskMeter.ofThread();
    Extents cold = ifCold(extents);
    if (cold == null && !meter.isDue()) {
      file.read(target, position);
    } else if (blockBytes >= Extents.LARGE_BYTES) {
      var unused = meter.read(file, target, position);
    } else {
      readExtent(meter, cold == null ? null : cold.claim(position, target.remaining()));
      readBlock(meter, target, position, 1);
    }
  }

  private static @Nullable Extents ifCold(@Nullable Extents known) {
    return known != null && known.isCold() ? known : null;
  }

  /** What it finds stands for so many blocks. */
  private void readBlock(DiskMeter meter, ByteBuffer target, long position, int blocks)
      throws IOException {
    int length = target.remaining();
    long diskBytes = meter.read(file, target, position);
    Extents known = extents;
    if (known != null) {
      known.onBlockRead(position, length * blocks, diskBytes * blocks);
    } else if (diskBytes > 0) {
      extents = ColdFiles.OF_PROCESS.onMiss(path, file.size(), position);
    }
  }

  private void readExtent(DiskMeter meter, Extents.@Nullable Extent extent) {
    Extents known = extents;
    try {
      if (extent != null && known != null) {
        known.onExtentRead(meter.read(file, Sink.of(extent.length()), extent.start()));
      }
    } catch (IOException e) {
      // A neighbour's bad sector must not fail this block.
    }
  }
}
