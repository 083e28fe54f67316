package io.rdmashuffle.spark.sort;

import java.util.Comparator;
import java.util.List;
import org.apache.spark.util.SizeEstimator;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/** Records on the heap. */
final class MemoryRun extends Run {
  private static final int LOOKAHEAD = 32;

  /** Keys and values in turn. */
  private final @Nullable Object[] entries;

  private int position;

  /** Only there so that the compiler keeps the loads that count it. */
  @SuppressWarnings("UnusedVariable")
  private int numbersSeen;

  /** Sorts the list. Equal keys keep their order. */
  MemoryRun(List<Tuple2<Object, Object>> records, Comparator<@Nullable Object> keyOrder) {
    records.sort((left, right) -> keyOrder.compare(left._1(), right._1()));
    entries = new Object[2 * records.size()];
    for (int i = 0; i < records.size(); i++) {
      entries[2 * i] = records.get(i)._1();
      entries[2 * i + 1] = records.get(i)._2();
    }
  }

  /** An object that several of the runs share counts once. */
  static long estimateBytes(List<MemoryRun> runs) {
    return SizeEstimator.estimate(runs.stream().map(run -> run.entries).toArray());
  }

  @Override
  boolean advance() {
    if (position == entries.length) {
      return false;
    }
    if (position % LOOKAHEAD == 0) {
      touchNext();
    }
    key = entries[position++];
    value = entries[position++];
    return true;
  }

  /** The CPU fetches these objects together now. Left to the merge, each would wait for memory. */
  private void touchNext() {
    for (int i = position; i < Math.min(entries.length, position + LOOKAHEAD); i++) {
      numbersSeen += entries[i] instanceof Number ? 1 : 0;
    }
  }
}
