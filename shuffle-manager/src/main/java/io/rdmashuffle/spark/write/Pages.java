package io.rdmashuffle.spark.write;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.memory.MemoryConsumer;
import org.apache.spark.unsafe.memory.MemoryBlock;
import org.jspecify.annotations.Nullable;

/**
 * A writer's memory, from the task's memory manager. When there is no more, or another operator of
 * the task needs it, the writer is made to spill.
 */
final class Pages extends MemoryConsumer {
  /** Writes out what the pages hold, and calls {@link #freeAll}. */
  interface Spiller {
    void spill() throws IOException;
  }

  /** Many tasks write a few rows, and a new page must be zeroed. */
  private static final int FIRST_PAGE_BYTES = 16 << 10;

  /** Spark keeps freed pages of over 1 MiB for the next task, which then need no zeroing. */
  private static final int MIN_PAGE_BYTES = 2 << 20;

  private static final int MAX_PAGE_BYTES = 8 << 20;

  /**
   * What a writer that is granted nothing holds all the same, so that its spills are worth
   * compressing. Spark's has as much in buffers.
   */
  private static final int RESERVE_BYTES = 2 << 20;

  private static final int HEAP_PAGE_BYTES = 64 << 10;
  private static final int MIN_USEFUL_BYTES = 4 << 10;

  /** Room for an array's header, or a page of a power of two would take one more region of G1. */
  private static final int SLACK_BYTES = 64;

  /** Half of what a task can have. */
  private static final int MAX_PAGES = 4096;

  private final long maxBytes;
  private final Spiller spiller;
  private final Thread owner = Thread.currentThread();
  private final List<MemoryBlock> pages = new ArrayList<>();
  private long heldBytes;
  private long peakBytes;
  private volatile long accountedBytes;
  private boolean isAllocating;
  private boolean isOverdrawn;

  Pages(TaskContext task, long maxBytes, Spiller spiller) {
    super(task.taskMemoryManager(), task.taskMemoryManager().getTungstenMemoryMode());
    this.maxBytes = maxBytes;
    this.spiller = spiller;
  }

  /**
   * Adds a page, and returns its index. If the manager has none, a small one comes from the heap,
   * so that the record can end.
   */
  int add() {
    boolean isAllowed = heldBytes < maxBytes && pages.size() < MAX_PAGES;
    MemoryBlock page = isAllowed ? ask(nextPageBytes() - SLACK_BYTES) : null;
    if (page == null) {
      page = MemoryBlock.fromLongArray(new long[HEAP_PAGE_BYTES / Long.BYTES]);
      isOverdrawn = !isAllowed || heldBytes >= RESERVE_BYTES;
    }
    pages.add(page);
    heldBytes += page.size();
    peakBytes = Math.max(peakBytes, heldBytes);
    return pages.size() - 1;
  }

  /** Whether the writer must spill once its record has ended. */
  boolean areOverdrawn() {
    return isOverdrawn;
  }

  /** Never more than one of Spark's own pages, which its writer would ask for. */
  private long nextPageBytes() {
    long wanted =
        Math.max(MIN_PAGE_BYTES, Math.min(MAX_PAGE_BYTES, Long.highestOneBit(heldBytes / 2)));
    return peakBytes == 0 ? FIRST_PAGE_BYTES : Math.min(wanted, taskMemoryManager.pageSizeBytes());
  }

  private @Nullable MemoryBlock ask(long size) {
    MemoryBlock page;
    isAllocating = true;
    try {
      page = taskMemoryManager.allocatePage(size, this);
    } finally {
      isAllocating = false;
    }
    if (page != null && page.size() < MIN_USEFUL_BYTES) {
      taskMemoryManager.freePage(page, this);
      return null;
    }
    accountedBytes = getUsed() + (page == null ? 0 : page.size());
    return page;
  }

  MemoryBlock get(int index) {
    return pages.get(index);
  }

  long heldBytes() {
    return heldBytes;
  }

  long peakBytes() {
    return peakBytes;
  }

  void freeAll() {
    for (MemoryBlock page : pages) {
      if (page.pageNumber != MemoryBlock.NO_PAGE_NUMBER) {
        taskMemoryManager.freePage(page, this);
      }
    }
    pages.clear();
    heldBytes = 0;
    accountedBytes = 0;
    isOverdrawn = false;
  }

  /** The inherited field has another type in some releases. */
  @Override
  public long getUsed() {
    return accountedBytes;
  }

  /** Only the writer's thread may touch its pages, and only between two records. */
  @Override
  public long spill(long size, MemoryConsumer trigger) throws IOException {
    if (!Thread.currentThread().equals(owner) || isAllocating || accountedBytes == 0) {
      return 0;
    }
    long freed = accountedBytes;
    spiller.spill();
    return freed;
  }
}
