package io.rdmashuffle.spark.fetch;

import org.apache.spark.network.buffer.ManagedBuffer;
import org.jspecify.annotations.Nullable;

/** A block that a task has asked for. It hears how that ends, on any thread, and must not block. */
public interface WantedBlock {
  /** Spark's name for it. Only TCP and messages need one. */
  String name();

  /** Retain the bytes to keep them. {@code viaRdma} is null if they came over TCP. */
  void onArrival(ManagedBuffer bytes, @Nullable RdmaBlock viaRdma);

  void onFailure(Throwable cause);
}
