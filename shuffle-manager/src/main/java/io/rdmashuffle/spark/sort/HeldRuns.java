package io.rdmashuffle.spark.sort;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The runs that a sorter has on the heap, and their size. */
final class HeldRuns {
  private static final int RUN_HEAP_BYTES = 2 << 20;
  private static final int FIRST_RUN_RECORDS = 32;
  private static final int MAX_RUN_RECORDS = 16 << 10;

  private final List<MemoryRun> runs = new ArrayList<>();
  private long records;
  private long serializedBytes;
  private long bytes;
  private long measuredBytes;

  /**
   * Measuring each run alone is quick, but counts an object that records share again and again. So
   * all are measured together whenever the sum has grown by a quarter.
   */
  void add(MemoryRun run, int runRecords, long runSerializedBytes) {
    runs.add(run);
    records += runRecords;
    serializedBytes += runSerializedBytes;
    // An estimate is from a sample, which may miss a large record.
    bytes += Math.max(MemoryRun.estimateBytes(List.of(run)), runSerializedBytes);
    if (runs.size() == 1) {
      measuredBytes = bytes;
    } else if (bytes > measuredBytes + measuredBytes / 4) {
      measure();
    }
  }

  /** Brings {@link #bytes} down to what the runs take together. */
  void measure() {
    if (bytes != measuredBytes) {
      bytes = Math.min(bytes, Math.max(MemoryRun.estimateBytes(runs), serializedBytes));
      measuredBytes = bytes;
    }
  }

  long bytes() {
    return bytes;
  }

  long records() {
    return records;
  }

  /** A run is unaccounted while it fills, so it may add only a little to what is held. */
  long recordsForNextRun() {
    return records == 0
        ? FIRST_RUN_RECORDS
        : Math.min(MAX_RUN_RECORDS, Math.max(RUN_HEAP_BYTES * records / bytes, records / 8));
  }

  Run merged(Comparator<@Nullable Object> keyOrder) {
    return new Merge(runs, keyOrder);
  }
}
