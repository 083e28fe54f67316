package io.rdmashuffle.transport.files;

import io.rdmashuffle.transport.api.MapOutputStore;
import java.io.IOException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;

/** A map output's data and index, open until everyone who has it has closed it. For any thread. */
final class OpenOutput implements AutoCloseable {
  private static final int SHORT_INDEX_BYTES = 32 << 10;

  /** The heap that this process's loaded indexes may take together. */
  private static final Semaphore INDEX_HEAP =
      new Semaphore((int) Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 128));

  private final SharedFile data;
  private final FileRange.Source blocks;
  private final Index index;
  private final AtomicInteger references = new AtomicInteger(1);
  private int loadedBytes;

  OpenOutput(MapOutputStore.OutputFiles files) throws IOException {
    data = new SharedFile(files.data(), files.owner());
    ReadAhead ahead = new ReadAhead(data, files.data().toString());
    blocks =
        (target, position, blockBytes) -> {
          DiskUse.ASKED_BYTES.add(target.remaining());
          ahead.read(target, position, blockBytes);
        };
    try {
      index = new Index(files.index(), files.owner(), files.format(), data.size());
    } catch (IOException | RuntimeException e) {
      data.close();
      throw e;
    }
  }

  /** That saves a descriptor, and one of a block's two reads. Call it before sharing the output. */
  void loadIndexIfShort() throws IOException {
    if (index.sizeBytes() <= SHORT_INDEX_BYTES && INDEX_HEAP.tryAcquire((int) index.sizeBytes())) {
      loadedBytes = (int) index.sizeBytes();
      var unused = index.load();
    }
  }

  int descriptors() {
    return loadedBytes > 0 ? 1 : 2;
  }

  FileRange rangeOf(int start, int end) throws IOException {
    Index.Span span = index.spanOf(start, end);
    return new FileRange(data.retain(), blocks, span.start(), span.length());
  }

  OpenOutput retain() {
    references.incrementAndGet();
    return this;
  }

  @Override
  public void close() {
    if (references.decrementAndGet() == 0) {
      INDEX_HEAP.release(loadedBytes);
      data.close();
      index.close();
    }
  }
}
