package io.rdmashuffle.spark.sort;

import io.rdmashuffle.spark.compat.SpillLimits;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.function.LongSupplier;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.memory.MemoryConsumer;
import org.apache.spark.memory.MemoryMode;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;

/**
 * Sorts short runs of records while they are in the CPU's cache, and then merges all in one pass,
 * where Spark's sorter waits for memory in each of many passes. Equal keys keep their order.
 *
 * <p>It spills when the task's memory is used up or, once its records are being read, when another
 * operator asks, on any thread. It never calls the memory manager while it holds its own lock.
 */
public final class Sorter extends MemoryConsumer {
  private static final int RUN_SERIALIZED_BYTES = 1 << 20;
  private static final int RUN_HEAP_BYTES = 2 << 20;
  private static final int FIRST_RUN_RECORDS = 32;
  private static final int MAX_RUN_RECORDS = 16 << 10;

  /** What it may hold beyond its grant, as Spark's sorter may, so that no spill is tiny. */
  private static final int RESERVE_BYTES = 5 << 20;

  private final SparkEnv env;
  private final TaskContext task;
  private final Serializer serializer;
  private final Comparator<@Nullable Object> keyOrder;
  private final SpillLimits limits;
  private final List<SpilledRun> spills = new ArrayList<>();
  private final List<MemoryRun> inMemory = new ArrayList<>();
  private long heldRecords;
  private long heldBytes;
  private long peakBytes;
  private long grantedBytes;

  /** Null until all records are in, and after the last has been read. */
  private @Nullable Run output;

  /** The serializer must be one whose records can be reordered: its streams keep no history. */
  public Sorter(
      SparkEnv env,
      TaskContext task,
      Serializer serializer,
      Comparator<@Nullable Object> keyOrder,
      SpillLimits limits) {
    super(task.taskMemoryManager(), MemoryMode.ON_HEAP);
    this.env = env;
    this.task = task;
    this.serializer = serializer;
    this.keyOrder = keyOrder;
    this.limits = limits;
  }

  /** {@code bytesRead} is the serialized size of the records so far. */
  public Iterator<Tuple2<Object, Object>> sort(
      Iterator<Tuple2<Object, Object>> records, LongSupplier bytesRead) {
    task.addTaskCompletionListener((TaskCompletionListener) ended -> close());
    for (long fitting = FIRST_RUN_RECORDS; records.hasNext(); ) {
      long start = bytesRead.getAsLong();
      long room = Math.min(fitting, limits.records() - heldRecords);
      List<Tuple2<Object, Object>> run = new ArrayList<>();
      do {
        run.add(records.next());
      } while (run.size() < room
          && bytesRead.getAsLong() - start < RUN_SERIALIZED_BYTES
          && records.hasNext());
      MemoryRun sorted = new MemoryRun(run, keyOrder);
      // The estimate is from a sample, which may miss a large record.
      long bytes = Math.max(sorted.estimateBytes(), bytesRead.getAsLong() - start);
      add(sorted, run.size(), bytes);
      // A run is unaccounted while it fills, and a record may be far larger than it was serialized.
      fitting = Math.min(MAX_RUN_RECORDS, (long) RUN_HEAP_BYTES * run.size() / bytes);
    }
    task.taskMetrics().incPeakExecutionMemory(peakBytes);
    synchronized (this) {
      List<Run> runs = new ArrayList<>(spills);
      runs.addAll(inMemory);
      inMemory.clear();
      output = new Merge(runs, keyOrder);
    }
    return new Sorted();
  }

  private void add(MemoryRun run, int records, long bytes) {
    heldBytes += bytes;
    heldRecords += records;
    peakBytes = Math.max(peakBytes, heldBytes);
    long granted = acquireMemory(heldBytes - grantedBytes);
    long freed = 0;
    synchronized (this) {
      grantedBytes += granted;
      inMemory.add(run);
      if (heldBytes > Math.min(grantedBytes + RESERVE_BYTES, limits.bytes())
          || heldRecords >= limits.records()) {
        var unused = write(new Merge(inMemory, keyOrder));
        freed = forgetHeld();
      }
    }
    freeMemory(freed);
  }

  private SpilledRun write(Run records) {
    SpilledRun spill = new SpilledRun(env, serializer);
    spills.add(spill);
    task.taskMetrics().incDiskBytesSpilled(spill.write(records));
    task.taskMetrics().incMemoryBytesSpilled(heldBytes);
    return spill;
  }

  /** Returns the bytes to give back. */
  private long forgetHeld() {
    long freed = grantedBytes;
    inMemory.clear();
    heldRecords = 0;
    heldBytes = 0;
    grantedBytes = 0;
    return freed;
  }

  @Override
  public long spill(long size, MemoryConsumer trigger) {
    long freed;
    synchronized (this) {
      Run rest = output;
      if (rest == null || grantedBytes == 0) {
        return 0;
      }
      // The operator that asked may swallow a failure, and must not go on with records missing.
      output =
          new Run() {
            @Override
            boolean advance() {
              throw new IllegalStateException("the sort lost records when it failed to spill");
            }
          };
      output = write(rest);
      freed = forgetHeld();
    }
    freeMemory(freed);
    return freed;
  }

  private synchronized @Nullable Tuple2<Object, Object> nextRecord() {
    if (output == null) {
      throw new IllegalStateException("the task has ended");
    }
    return output.advance() ? new Tuple2<>(output.key, output.value) : null;
  }

  private void close() {
    long freed;
    synchronized (this) {
      output = null;
      spills.forEach(SpilledRun::close);
      spills.clear();
      freed = forgetHeld();
    }
    freeMemory(freed);
  }

  private final class Sorted extends AbstractIterator<Tuple2<Object, Object>> {
    private @Nullable Tuple2<Object, Object> next;
    private boolean isDone;

    @Override
    public boolean hasNext() {
      task.killTaskIfInterrupted();
      if (next == null && !isDone) {
        next = nextRecord();
        isDone = next == null;
        if (isDone) {
          close();
        }
      }
      return !isDone;
    }

    @Override
    public Tuple2<Object, Object> next() {
      Tuple2<Object, Object> record = hasNext() ? next : null;
      if (record == null) {
        throw new NoSuchElementException();
      }
      next = null;
      return record;
    }
  }
}
