package io.rdmashuffle.spark.write;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Copies records into their partitions' buffers, as the shuffle's serializer would write them. */
interface Appender {
  void append(int partition, @Nullable Object key, @Nullable Object value) throws IOException;

  /** Follows the last record. */
  void finish();
}
