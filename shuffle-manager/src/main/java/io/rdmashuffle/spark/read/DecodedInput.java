package io.rdmashuffle.spark.read;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.spark.fetch.RdmaBlock;
import io.rdmashuffle.spark.format.Decoder;
import io.rdmashuffle.spark.format.RowCursor;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;

/**
 * The decoded bytes of all of a task's blocks. It frees all that it holds after the last block, or
 * when the task ends. Decoding is locked against that, since some operators read on a thread of
 * their own, and native code must not meet freed memory.
 */
final class DecodedInput implements RowCursor.Windows {
  private final ReaderContext reading;
  private final Supply supply;
  private final Decoder decoder;
  private final ReadBuffer bytes = new ReadBuffer();

  /** Emptied when done, since a task may go through thousands of readers. */
  private final AtomicReference<@Nullable DecodedInput> unclosed = new AtomicReference<>(this);

  private @Nullable RecoveringDecoder current;
  private boolean isComplete;
  private long uncountedRecords;

  DecodedInput(ReaderContext reading, Supply supply, Decoder decoder) {
    this.reading = reading;
    this.supply = supply;
    this.decoder = decoder;
  }

  synchronized void start() {
    reading.task().addTaskCompletionListener(closerOf(unclosed));
    checkOpen();
    supply.requestMore();
  }

  private static TaskCompletionListener closerOf(AtomicReference<@Nullable DecodedInput> open) {
    return task -> {
      DecodedInput blocks = open.get();
      if (blocks != null) {
        blocks.supply.abandon();
        blocks.close();
      }
    };
  }

  @Override
  public synchronized boolean nextBlock() throws IOException {
    if (isComplete) {
      return false;
    }
    checkOpen();
    endBlock();
    reading.stopIfInterrupted();
    FetchedBlock block = supply.next();
    if (block == null) {
      isComplete = true;
      close();
      reading.task().taskMetrics().mergeShuffleReadMetrics();
      return false;
    }
    current = new RecoveringDecoder(reading, block, bytes, decoder);
    supply.requestMore();
    return true;
  }

  @Override
  public synchronized int nextWindow() throws IOException {
    checkOpen();
    return requireNonNull(current).nextWindow();
  }

  @Override
  public byte[] window() {
    return decoder.window();
  }

  /** Spark hears of records a block at a time. */
  void countRecord() {
    uncountedRecords++;
  }

  /** The current block's records make no sense. */
  synchronized void blame(Throwable failure) {
    RdmaBlock viaRdma = current == null ? null : current.viaRdma();
    if (viaRdma != null) {
      viaRdma.checkAfter(failure);
    }
  }

  private void checkOpen() {
    if (unclosed.get() == null) {
      throw new IllegalStateException("the task has ended");
    }
  }

  private void endBlock() {
    reading.metrics().incRecordsRead(uncountedRecords);
    uncountedRecords = 0;
    if (current != null) {
      current.release();
      bytes.endBlock();
      current = null;
    }
  }

  private synchronized void close() {
    if (unclosed.getAndSet(null) != null) {
      try (decoder;
          bytes) {
        endBlock();
      } finally {
        supply.close();
      }
    }
  }
}
