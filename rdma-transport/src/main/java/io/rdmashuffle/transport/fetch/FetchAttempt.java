package io.rdmashuffle.transport.fetch;

import io.rdmashuffle.transport.connection.Connection;
import io.rdmashuffle.transport.protocol.Location;
import io.rdmashuffle.transport.protocol.Message;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Objects;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * One request on one connection: locates its map outputs, then READs the exposed and has the rest
 * pushed.
 */
final class FetchAttempt {
  final PendingFetch fetch;

  private final int stream;
  private final Leases leases;
  private final ReadWindow window;
  private final Location[] locations;
  private final Deque<long[]> unlocated = new ArrayDeque<>(1);
  private final Deque<PushBatch> pushes = new ArrayDeque<>(1);
  private boolean lookedUp;
  private boolean planned;
  private @Nullable BlockReads reads;
  private int exchangesPending;

  FetchAttempt(PendingFetch fetch, int stream, Leases leases, ReadWindow window) {
    this.fetch = fetch;
    this.stream = stream;
    this.leases = leases;
    this.window = window;
    this.locations = new Location[fetch.request.size()];
  }

  /** Posts what there is room for, and says whether the fetch needs the connection no more. */
  boolean pump(Connection connection, Exchanges exchanges) {
    if (fetch.isOver()) {
      return !awaitsPeer();
    }
    if (!lookedUp) {
      lookedUp = true;
      lookUp(leases.use(fetch.request.shuffleId()));
    }
    locate(exchanges);
    if (!planned && unlocated.isEmpty() && exchangesPending == 0) {
      plan();
    }
    push(exchanges);
    if (reads != null) {
      reads.post(connection);
    }
    return planned && (reads == null || reads.isAllPosted()) && pushes.isEmpty() && !awaitsPeer();
  }

  /** Whether the peer may yet write into memory of ours for it. */
  boolean awaitsPeer() {
    return exchangesPending > 0 || (reads != null && reads.areUnderWay());
  }

  /** Call it once a tick. Time that its own receiver takes does not count. */
  boolean isLate(long now) {
    if (!awaitsPeer() && !fetch.hasWindow(0)) {
      fetch.onProgress();
    }
    return fetch.isLate(now);
  }

  private void lookUp(Lease known) {
    LongStream.Builder missing = null;
    for (int block = 0; block < locations.length; block++) {
      long mapId = fetch.request.mapIds()[block];
      Location location = known.locations.get(mapId);
      locations[block] = location == null ? Location.UNEXPOSED : location;
      if (location == null && !fetch.isSettled(block)) {
        missing = (missing == null ? LongStream.builder() : missing).add(mapId);
      }
    }
    if (missing == null) {
      return;
    }
    long[] mapIds = missing.build().distinct().toArray();
    for (int from = 0; from < mapIds.length; from += Message.Locate.MAX_MAPS) {
      unlocated.add(
          Arrays.copyOfRange(
              mapIds, from, Math.min(mapIds.length, from + Message.Locate.MAX_MAPS)));
    }
  }

  private void locate(Exchanges exchanges) {
    while (!unlocated.isEmpty()
        && exchangesPending < exchanges.slotsPerFetch()
        && leases.locate(
            exchanges, fetch.request.shuffleId(), stream, unlocated.element(), this::onLocated)) {
      unlocated.remove();
      exchangesPending++;
    }
  }

  private void onLocated(Lease known) {
    onAnswered();
    if (exchangesPending == 0 && unlocated.isEmpty()) {
      // If the lease has just forgotten an output, a push still fetches it.
      Arrays.setAll(
          locations,
          block ->
              Objects.requireNonNullElse(
                  known.locations.get(fetch.request.mapIds()[block]), Location.UNEXPOSED));
    }
  }

  private void onAnswered() {
    exchangesPending--;
    fetch.onProgress();
  }

  private void plan() {
    planned = true;
    boolean anyExposed = false;
    int pushedCount = 0;
    for (int block = 0; block < locations.length; block++) {
      int start = fetch.request.starts()[block];
      int end = fetch.request.ends()[block];
      // The server answers for partitions that are out of range.
      if (fetch.isSettled(block)
          || start < 0
          || start > end
          || end > locations[block].partitions()) {
        locations[block] = Location.UNEXPOSED;
      }
      pushedCount += needsPush(block) ? 1 : 0;
      anyExposed |= locations[block].isExposed();
    }
    for (int block = 0; pushedCount > 0; pushedCount -= Message.Push.MAX_BLOCKS) {
      int[] batch = new int[Math.min(pushedCount, Message.Push.MAX_BLOCKS)];
      for (int i = 0; i < batch.length; block++) {
        if (needsPush(block)) {
          batch[i++] = block;
        }
      }
      pushes.add(new PushBatch(fetch, stream, batch, this::onAnswered));
    }
    reads = anyExposed ? new BlockReads(fetch, locations, window) : null;
  }

  private boolean needsPush(int block) {
    return !locations[block].isExposed() && !fetch.isSettled(block);
  }

  private void push(Exchanges exchanges) {
    int batchesLeft = exchanges.slotsPerFetch();
    for (PushBatch batch : pushes) {
      while (exchanges.hasRoom()
          && exchangesPending < exchanges.slotsPerFetch()
          && fetch.hasWindow(0)
          && batch.ask(exchanges)) {
        exchangesPending++;
      }
      // Blocks that are under way hold the receiver's files open, so keep them few.
      if (--batchesLeft == 0) {
        break;
      }
    }
    if (pushes.removeIf(PushBatch::isAllAsked) && !pushes.isEmpty()) {
      push(exchanges);
    }
  }
}
