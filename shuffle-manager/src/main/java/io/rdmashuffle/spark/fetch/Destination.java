package io.rdmashuffle.spark.fetch;

import io.rdmashuffle.transport.api.Chunk;
import java.io.IOException;
import org.apache.spark.network.buffer.ManagedBuffer;

/** A block being put together. It ends in {@link #handedOver} or in {@link #discard}. */
sealed interface Destination permits MemoryDestination, DiskDestination {
  void append(Chunk chunk) throws IOException;

  ManagedBuffer finish() throws IOException;

  /** Spark has seen the finished block, and has retained it if it still wants it. */
  void handedOver();

  void discard();
}
