package io.rdmashuffle.spark.read;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All of a task's blocks. One that has been fetched comes first, which frees its buffer and makes
 * room for more requests. Local ones fill the waits, in map order.
 */
final class Supply {
  private final LocalSupply local;
  private final RemoteSupply remote;

  Supply(
      ReaderContext reading, LocalSupply local, int shuffleId, ReadRange range, boolean inBatches) {
    this.local = local;
    List<List<Address>> elsewhere = new ArrayList<>();
    for (List<Address> blocks :
        Address.byServer(
            reading
                .env()
                .mapOutputTracker()
                .getMapSizesByExecutorId(
                    shuffleId,
                    range.startMap(),
                    range.endMap(),
                    range.startPartition(),
                    range.endPartition()),
            inBatches,
            server -> local.reaches(server) ? Long.MAX_VALUE : reading.settings().requestBytes())) {
      if (local.reaches(blocks.get(0).server())) {
        local.add(blocks);
      } else {
        elsewhere.add(blocks);
      }
    }
    remote = new RemoteSupply(reading, range, elsewhere);
  }

  /** Call it before the first block and after taking each, so that fetches run beside decoding. */
  void requestMore() {
    remote.send();
  }

  /** Null after the last. */
  @Nullable FetchedBlock next() throws IOException {
    FetchedBlock block = remote.next(false);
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
