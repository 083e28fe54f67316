package io.rdmashuffle.spark.read;

import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/** The decoded bytes of a task's blocks, as a serializer wants them. */
interface RecordStreams {
  /** Null after the last. */
  @Nullable InputStream next() throws IOException;

  /** The current block's records make no sense. */
  void blame(Throwable failure);
}
