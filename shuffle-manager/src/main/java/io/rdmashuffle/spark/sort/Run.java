package io.rdmashuffle.spark.sort;

import org.jspecify.annotations.Nullable;

/** A cursor over records in the order of their keys. It starts before the first. */
abstract class Run {
  @Nullable Object key;
  @Nullable Object value;

  /** Returns false after the last record, and is then not called again. */
  abstract boolean advance();
}
