package io.rdmashuffle.spark.read;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All of a task's blocks. One that has been fetched comes first, which frees its buffer and makes
 * room for more requests. Local ones fill the waits, in map order.
 */
final class BlockSupply {
  private final LocalBlocks local;
  private final RemoteBlocks remote;

  BlockSupply(Reading reading, OpenOutputs outputs, List<List<MapBlock>> byServer) {
    local = new LocalBlocks(reading, outputs);
    List<List<MapBlock>> elsewhere = new ArrayList<>();
    for (List<MapBlock> blocks : byServer) {
      if (!local.accept(blocks)) {
        elsewhere.add(blocks);
      }
    }
    remote = new RemoteBlocks(reading, elsewhere);
  }

  /** Call it before the first block and after taking each, so that fetches run beside decoding. */
  void requestMore() {
    remote.send();
  }

  /** Null after the last. */
  @Nullable OpenBlock next() throws IOException {
    OpenBlock block = remote.next(false);
    if (block == null) {
      block = local.next();
    }
    return block == null ? remote.next(true) : block;
  }

  /** For any thread: ends a wait in {@link #next}. */
  void abandon() {
    remote.abandon();
  }

  void close() {
    remote.close();
  }
}
