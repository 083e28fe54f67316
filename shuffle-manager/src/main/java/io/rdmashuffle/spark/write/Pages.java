package io.rdmashuffle.spark.write;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.memory.MemoryConsumer;
import org.apache.spark.memory.MemoryManager;
import org.apache.spark.memory.MemoryMode;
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

  /**
   * How much a writer may hold.
   *
   * @param reserveBytes what it may take from the heap unaccounted, if the manager gives less, so
   *     that it never fails for memory and its spills are worth compressing
   * @param onlySpare whether it must leave cached blocks and other operators' memory alone
   */
  record Allowance(long maxBytes, long reserveBytes, boolean onlySpare) {}

  /** Many tasks write a few rows, and a new page must be zeroed. */
  private static final int FIRST_PAGE_BYTES = 16 << 10;

  /** Spark keeps freed pages of over 1 MiB for the next task, which then need no zeroing. */
  private static final int MIN_PAGE_BYTES = 2 << 20;

  private static final int MAX_PAGE_BYTES = 8 << 20;
  private static final int RESERVE_PAGE_BYTES = 256 << 10;
  private static final int MIN_USEFUL_BYTES = 4 << 10;

  /** Room for an array's header, or a page of a power of two would take one more region of G1. */
  private static final int SLACK_BYTES = 64;

  /** A quarter of what a task can have. */
  private static final int MAX_PAGES = 2048;

  private final MemoryManager executorMemory;
  private final long taskId;
  private final Allowance allowance;
  private final Spiller spiller;
  private final Thread owner = Thread.currentThread();
  private final List<MemoryBlock> pages = new ArrayList<>();
  private long heldBytes;
  private long peakBytes;
  private volatile long accountedBytes;
  private boolean isAllocating;

  Pages(TaskContext task, MemoryManager executorMemory, Allowance allowance, Spiller spiller) {
    super(task.taskMemoryManager(), task.taskMemoryManager().getTungstenMemoryMode());
    this.executorMemory = executorMemory;
    this.taskId = task.taskAttemptId();
    this.allowance = allowance;
    this.spiller = spiller;
  }

  /** Adds a page, if need be after a spill, and returns its index. */
  int add() throws IOException {
    MemoryBlock page = find();
    if (page == null) {
      spiller.spill();
      return add();
    }
    pages.add(page);
    heldBytes += page.size();
    peakBytes = Math.max(peakBytes, heldBytes);
    return pages.size() - 1;
  }

  /** Never null while nothing is held. */
  private @Nullable MemoryBlock find() {
    if (!pages.isEmpty() && (heldBytes >= allowance.maxBytes || pages.size() == MAX_PAGES)) {
      return null;
    }
    long size =
        peakBytes == 0
            ? FIRST_PAGE_BYTES
            : Math.max(MIN_PAGE_BYTES, Math.min(MAX_PAGE_BYTES, Long.highestOneBit(heldBytes / 2)));
    MemoryBlock page = ask(size - SLACK_BYTES);
    return page == null && (pages.isEmpty() || heldBytes < allowance.reserveBytes)
        ? MemoryBlock.fromLongArray(new long[RESERVE_PAGE_BYTES / Long.BYTES])
        : page;
  }

  private @Nullable MemoryBlock ask(long wanted) {
    long size = allowance.onlySpare ? spareOf(wanted) : wanted;
    if (size < MIN_USEFUL_BYTES) {
      return null;
    }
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

  /** The part that is free, and within this task's share, which only asking reveals. */
  private long spareOf(long wanted) {
    long free =
        getMode() == MemoryMode.ON_HEAP
            ? executorMemory.maxOnHeapStorageMemory() - executorMemory.onHeapStorageMemoryUsed()
            : executorMemory.maxOffHeapStorageMemory() - executorMemory.offHeapStorageMemoryUsed();
    if (free < wanted) {
      return 0;
    }
    long granted = executorMemory.acquireExecutionMemory(wanted, taskId, getMode());
    executorMemory.releaseExecutionMemory(granted, taskId, getMode());
    return granted;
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
