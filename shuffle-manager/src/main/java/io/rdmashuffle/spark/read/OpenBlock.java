package io.rdmashuffle.spark.read;

import io.rdmashuffle.spark.fetch.RdmaBlock;
import io.rdmashuffle.spark.format.StoredBytes;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A block whose bytes are at hand, in memory or in a file, until it is released. */
interface OpenBlock {
  MapBlock address();

  long size();

  /** From the start, each time. */
  StoredBytes read(BlockBytes through) throws IOException;

  /** Null unless RDMA brought it. */
  default @Nullable RdmaBlock viaRdma() {
    return null;
  }

  void release();
}
