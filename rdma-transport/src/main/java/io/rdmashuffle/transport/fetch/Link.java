package io.rdmashuffle.transport.fetch;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.connection.Connection;
import io.rdmashuffle.transport.connection.ConnectionHandler;
import io.rdmashuffle.transport.connection.ConnectionManager;
import io.rdmashuffle.transport.connection.Fault;
import io.rdmashuffle.transport.protocol.Handshake;
import io.rdmashuffle.transport.protocol.LocateReply;
import io.rdmashuffle.transport.protocol.Message;
import io.rdmashuffle.transport.verbs.VerbsException;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The fetching side of one connection, which all tasks share. Its locations die with it. */
final class Link implements ConnectionHandler {
  private static final int RENEWAL_STREAM = 0;

  final Endpoint peer;
  private final Fetcher fetcher;
  private final Deque<Fetch> fetches = new ArrayDeque<>();
  private final Map<Integer, Lease> leases = new HashMap<>();
  private final Set<Integer> renewalsDue = new LinkedHashSet<>();
  private @Nullable Connection connection;
  private @Nullable Exchanges exchanges;
  private boolean renewing;
  private long readingBytes;
  private long lastUsed = System.nanoTime();

  Link(Fetcher fetcher, Endpoint peer) {
    this.fetcher = fetcher;
    this.peer = peer;
  }

  void dial(ConnectionManager manager) {
    try {
      connection = manager.connect(peer, this);
    } catch (VerbsException e) {
      onClosed(Fault.of(FallbackReason.CONNECT_FAILED, e));
    }
  }

  boolean isOpen() {
    return exchanges != null;
  }

  boolean hasFetches() {
    return !fetches.isEmpty();
  }

  boolean isIdleFor(long nanos) {
    return fetches.isEmpty() && System.nanoTime() - lastUsed > nanos;
  }

  void add(Fetch fetch) {
    lastUsed = System.nanoTime();
    fetches.add(fetch);
  }

  /** Posts what there is room for, oldest fetch first, and says whether work is left. */
  boolean pump() {
    if (connection == null || exchanges == null) {
      return false;
    }
    for (int left = fetches.size(); left > 0; left--) {
      Fetch fetch = fetches.remove();
      if (!fetch.pump(connection, exchanges)) {
        fetches.add(fetch);
      }
    }
    // One at a time, so that a paused server never runs out of receives because of them.
    if (!renewing && !renewalsDue.isEmpty()) {
      int shuffleId = renewalsDue.iterator().next();
      renewing =
          locate(
              shuffleId,
              RENEWAL_STREAM,
              new long[0],
              lease -> {
                renewing = false;
                renewalsDue.remove(shuffleId);
              });
    }
    return hasFetches() || !renewalsDue.isEmpty();
  }

  Lease leaseOf(int shuffleId) {
    Lease lease = leases.get(shuffleId);
    if (lease == null || lease.hasLapsed()) {
      lease = new Lease(fetcher.host.lease());
      leases.put(shuffleId, lease);
    } else if (lease.claimRenewal()) {
      renewalsDue.add(shuffleId);
    }
    return lease;
  }

  /** Says whether there was room to ask. {@code afterwards} gets the lease that has the answer. */
  boolean locate(int shuffleId, int stream, long[] mapIds, Consumer<Lease> afterwards) {
    return requireNonNull(exchanges)
        .start(
            slot -> new Message.Locate(shuffleId, stream, slot, mapIds),
            (request, slab, reply) -> {
              Lease lease =
                  leases.computeIfAbsent(shuffleId, id -> new Lease(fetcher.host.lease()));
              lease.learn(mapIds, LocateReply.decode(reply, mapIds.length));
              afterwards.accept(lease);
            });
  }

  void tick() {
    // A long fetch is use too.
    fetches.forEach(fetch -> leaseOf(fetch.request.shuffleId()));
    leases.values().removeIf(Lease::hasLapsed);
  }

  boolean hasReadWindow() {
    return readingBytes < fetcher.windowBytes;
  }

  void onReadPosted(int length) {
    readingBytes += length;
  }

  void onReadCompleted(int length) {
    readingBytes -= length;
  }

  void onData() {
    fetcher.onData(peer);
  }

  /** Fails its fetches at once, rather than when the connection has been taken down. */
  void close(Fault fault) {
    if (connection != null) {
      connection.close(fault);
    }
    failFetches(fault.reason());
    fetcher.forget(this);
  }

  private void failFetches(FallbackReason reason) {
    fetches.forEach(fetch -> fetch.fail(reason));
    fetches.clear();
  }

  @Override
  public void onOpen(Connection opened, Handshake.Terms terms) {
    exchanges = new Exchanges(opened, fetcher.pool, terms);
    fetcher.onOpen(this);
  }

  @Override
  public void onMessage(Message message) throws ProtocolException {
    if (exchanges == null || !(message instanceof Message.Written written)) {
      throw new ProtocolException("a server sent something other than a reply");
    }
    exchanges.onWritten(written);
  }

  @Override
  public boolean awaitsReply() {
    return exchanges != null && !exchanges.isEmpty();
  }

  @Override
  public void onClosed(Fault fault) {
    boolean keptBlocksWaiting = hasFetches();
    failFetches(fault.reason());
    fetcher.onClosed(
        this, fault, keptBlocksWaiting, connection == null ? 0 : connection.stalledTicks());
  }

  @Override
  public void onReleased() {
    if (exchanges != null) {
      exchanges.release();
    }
  }
}
