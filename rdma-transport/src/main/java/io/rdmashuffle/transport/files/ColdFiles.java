package io.rdmashuffle.transport.files;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The extents of the files that missed the page cache most recently. They outlive a file's
 * descriptors, and all ways of reading it share them, as they share the cache. For any thread.
 */
final class ColdFiles {
  static final ColdFiles OF_PROCESS =
      new ColdFiles(Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 256));

  /** An entry's objects and its path. */
  private static final int ENTRY_BYTES = 400;

  private final Map<String, Extents> byPath = new LinkedHashMap<>(16, 0.75f, true);
  private final long maxHeapBytes;
  private long heapBytes;

  ColdFiles(long maxHeapBytes) {
    this.maxHeapBytes = maxHeapBytes;
  }

  synchronized @Nullable Extents find(String path) {
    return byPath.get(path);
  }

  /** Null for a file too long to follow, which any user of a service could write. */
  synchronized @Nullable Extents onMiss(String path, long fileBytes, long position) {
    Extents extents = byPath.get(path);
    if (extents == null && heapBytesOf(fileBytes) <= maxHeapBytes / 4) {
      heapBytes += heapBytesOf(fileBytes);
      for (Iterator<Extents> oldest = byPath.values().iterator(); heapBytes > maxHeapBytes; ) {
        heapBytes -= heapBytesOf(oldest.next().fileBytes());
        oldest.remove();
      }
      extents = new Extents(fileBytes, position);
      byPath.put(path, extents);
    }
    return extents;
  }

  private static long heapBytesOf(long fileBytes) {
    return ENTRY_BYTES + fileBytes / Extents.GRAIN_BYTES;
  }
}
