package io.rdmashuffle.spark.read;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.LongSupplier;
import scala.Tuple2;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;

/**
 * Sorts each stretch of records while it is still in the CPU's cache, so that Spark's sorter has
 * only to merge them. Both sorts are stable, so the result is that of Spark's alone.
 */
final class SortedRuns<K, V> extends AbstractIterator<Tuple2<K, V>> {
  /** As serialized. Small, since no memory manager knows of a run. */
  private static final int RUN_BYTES = 1 << 20;

  private static final int MAX_RUN_RECORDS = 16 << 10;

  private final Iterator<Tuple2<K, V>> records;
  private final Comparator<K> keyOrder;
  private final LongSupplier bytesRead;
  private java.util.Iterator<Tuple2<K, V>> run = Collections.emptyIterator();

  SortedRuns(Iterator<Tuple2<K, V>> records, Comparator<K> keyOrder, LongSupplier bytesRead) {
    this.records = records;
    this.keyOrder = keyOrder;
    this.bytesRead = bytesRead;
  }

  @Override
  public boolean hasNext() {
    if (!run.hasNext()) {
      List<Tuple2<K, V>> next = new ArrayList<>();
      long end = bytesRead.getAsLong() + RUN_BYTES;
      while (next.size() < MAX_RUN_RECORDS && bytesRead.getAsLong() < end && records.hasNext()) {
        next.add(records.next());
      }
      next.sort((left, right) -> keyOrder.compare(left._1(), right._1()));
      run = next.iterator();
    }
    return run.hasNext();
  }

  @Override
  public Tuple2<K, V> next() {
    var unused = hasNext();
    return run.next();
  }
}
