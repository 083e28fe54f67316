package io.rdmashuffle.spark.fetch;

import io.rdmashuffle.transport.api.BlockReceiver;
import io.rdmashuffle.transport.api.Chunk;
import io.rdmashuffle.transport.api.FallbackReason;
import java.io.IOException;
import java.util.stream.IntStream;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.jspecify.annotations.Nullable;

/** Puts the chunks of one request together into blocks, in memory or on disk. */
final class Assembler implements BlockReceiver {
  /** Hears how each block ends, on the transport's callback thread. */
  interface Outcome {
    /** Takes over the destination. */
    void onBlock(int index, Destination destination, ManagedBuffer block, boolean pushed);

    void onFailure(int[] indexes, FallbackReason reason);
  }

  /** Begins a block. */
  interface Storage {
    Destination open() throws IOException;
  }

  private final @Nullable Destination[] unfinished;
  private final Storage storage;
  private final Outcome outcome;

  Assembler(int blockCount, Storage storage, Outcome outcome) {
    this.unfinished = new Destination[blockCount];
    this.storage = storage;
    this.outcome = outcome;
  }

  @Override
  public void onChunk(int index, Chunk chunk) throws IOException {
    Destination destination = unfinished[index];
    if (destination == null) {
      destination = storage.open();
      unfinished[index] = destination;
    }
    destination.append(chunk);
    if (chunk.isLast()) {
      ManagedBuffer block = destination.finish();
      unfinished[index] = null;
      outcome.onBlock(index, destination, block, chunk.wasPushed());
    }
  }

  @Override
  public void onFailure(int[] indexes, FallbackReason reason) {
    IntStream.of(indexes).forEach(this::discard);
    outcome.onFailure(indexes, reason);
  }

  @Override
  public void onCancelled() {
    IntStream.range(0, unfinished.length).forEach(this::discard);
  }

  private void discard(int index) {
    Destination partial = unfinished[index];
    unfinished[index] = null;
    if (partial != null) {
      partial.discard();
    }
  }
}
