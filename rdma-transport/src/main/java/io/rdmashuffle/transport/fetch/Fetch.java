package io.rdmashuffle.transport.fetch;

import io.rdmashuffle.transport.api.BlockRequest;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.connection.Connection;
import io.rdmashuffle.transport.protocol.Location;
import io.rdmashuffle.transport.protocol.Message;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * One request on its way: locates its map outputs, then READs the exposed and has the rest pushed.
 */
final class Fetch {
  final Link link;
  final BlockRequest request;
  final int stream;
  private final Delivery delivery;
  private final Fetcher fetcher;

  /** Posted or arrived, but not yet delivered. A slow receiver must not fill the pool. */
  private final AtomicLong undeliveredBytes = new AtomicLong();

  private final Location[] locations;
  private final Deque<long[]> unlocated = new ArrayDeque<>(1);
  private final Deque<PushBatch> pushes = new ArrayDeque<>(1);
  private boolean lookedUp;
  private @Nullable BlockReads reads;
  private int exchangesPending;
  private int readsPending;
  private @Nullable Piece firstArrived;
  private @Nullable Piece lastArrived;
  private long arrivedBytes;

  Fetch(Fetcher fetcher, Link link, int stream, BlockRequest request, Delivery delivery) {
    this.fetcher = fetcher;
    this.link = link;
    this.stream = stream;
    this.request = request;
    this.delivery = delivery;
    this.locations = new Location[request.size()];
  }

  /** Posts what there is room for, and says whether the fetch needs the connection no more. */
  boolean pump(Connection connection, Exchanges exchanges) {
    if (!lookedUp) {
      lookedUp = true;
      lookUp(link.leaseOf(request.shuffleId()));
    }
    locate(exchanges);
    if (reads == null && unlocated.isEmpty() && exchangesPending == 0) {
      reads = plan();
    }
    if (reads != null) {
      push(exchanges);
      reads.post(connection, fetcher.packer);
    }
    flush();
    return reads != null
        && reads.isAllPosted()
        && pushes.isEmpty()
        && exchangesPending + readsPending == 0;
  }

  private void lookUp(Lease known) {
    LongStream.Builder missing = null;
    for (int block = 0; block < locations.length; block++) {
      Location location = known.locations.get(request.mapIds()[block]);
      locations[block] = location == null ? Location.UNEXPOSED : location;
      if (location == null) {
        missing = (missing == null ? LongStream.builder() : missing).add(request.mapIds()[block]);
      }
    }
    long[] mapIds = missing == null ? new long[0] : missing.build().distinct().toArray();
    for (int from = 0; from < mapIds.length; from += Message.Locate.MAX_MAPS) {
      unlocated.add(
          Arrays.copyOfRange(
              mapIds, from, Math.min(mapIds.length, from + Message.Locate.MAX_MAPS)));
    }
  }

  private void locate(Exchanges exchanges) {
    while (!unlocated.isEmpty()
        && exchangesPending < exchanges.slotsPerFetch()
        && link.locate(request.shuffleId(), stream, unlocated.element(), this::onLocated)) {
      unlocated.remove();
      exchangesPending++;
    }
  }

  private void onLocated(Lease known) {
    if (--exchangesPending == 0 && unlocated.isEmpty()) {
      // If the lease has just forgotten an output, a push still fetches it.
      Arrays.setAll(
          locations,
          block ->
              Objects.requireNonNullElse(
                  known.locations.get(request.mapIds()[block]), Location.UNEXPOSED));
    }
  }

  private BlockReads plan() {
    int pushedCount = 0;
    for (int block = 0; block < locations.length; block++) {
      int start = request.starts()[block];
      int end = request.ends()[block];
      // The server answers for partitions that are out of range.
      if (start < 0
          || start > end
          || !locations[block].isExposed()
          || end > locations[block].partitions()) {
        locations[block] = Location.UNEXPOSED;
        pushedCount++;
      }
    }
    for (int block = 0; pushedCount > 0; pushedCount -= Message.Push.MAX_BLOCKS) {
      int[] batch = new int[Math.min(pushedCount, Message.Push.MAX_BLOCKS)];
      for (int i = 0; i < batch.length; block++) {
        if (!locations[block].isExposed()) {
          batch[i++] = block;
        }
      }
      pushes.add(new PushBatch(this, batch));
    }
    return new BlockReads(this, locations);
  }

  private void push(Exchanges exchanges) {
    int batchesLeft = exchanges.slotsPerFetch();
    for (PushBatch batch : pushes) {
      while (exchangesPending < exchanges.slotsPerFetch() && hasWindow() && batch.ask(exchanges)) {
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

  boolean hasWindow() {
    return undeliveredBytes.get() < fetcher.windowBytes;
  }

  void onReadPosted(int length) {
    readsPending++;
    undeliveredBytes.addAndGet(length);
    link.onReadPosted(length);
  }

  void onRead(Piece piece) {
    readsPending--;
    link.onReadCompleted(piece.length());
    arrived(piece);
  }

  void onPushAnswered() {
    exchangesPending--;
  }

  void onPushed(Piece piece) {
    undeliveredBytes.addAndGet(piece.length());
    arrived(piece);
  }

  void arrived(Piece piece) {
    if (lastArrived == null) {
      firstArrived = piece;
    } else {
      lastArrived.next = piece;
    }
    lastArrived = piece;
    arrivedBytes += piece.length();
  }

  void notServed(int... blocks) {
    flush();
    delivery.fail(blocks, FallbackReason.NOT_SERVED);
  }

  void fail(FallbackReason reason) {
    flush();
    delivery.failRest(reason);
  }

  /** Hands over what has arrived as one batch, which costs one wake-up. */
  private void flush() {
    if (firstArrived == null) {
      return;
    }
    long bytes = arrivedBytes;
    link.onData();
    delivery.deliver(
        firstArrived,
        () -> {
          if (undeliveredBytes.getAndAdd(-bytes) >= fetcher.windowBytes) {
            fetcher.mailbox.wake();
          }
        });
    firstArrived = null;
    lastArrived = null;
    arrivedBytes = 0;
  }
}
