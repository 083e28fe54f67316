package io.rdmashuffle.transport.fetch;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.connection.Connection;
import io.rdmashuffle.transport.connection.ConnectionManager;
import io.rdmashuffle.transport.connection.Fault;
import io.rdmashuffle.transport.connection.Ticks;
import io.rdmashuffle.transport.memory.SlabPool;
import io.rdmashuffle.transport.protocol.Handshake;
import io.rdmashuffle.transport.protocol.Message;
import io.rdmashuffle.transport.verbs.VerbsException;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The fetching side of one connection, which all tasks share. Its locations die with it. */
final class PeerLink implements Connection.Handler {
  /** Hears how a link fares. */
  interface Listener {
    void onOpen(PeerLink link);

    void onData(PeerLink link);

    /** A request was failed for want of progress, though the peer serves others. */
    void onOverdue(PeerLink link, Fault fault);

    /** The connection is of no more use, but the peer is: these fetches need a new one. */
    void onSpent(PeerLink link, List<PendingFetch> unfinished);

    /** The peer's kernel rejected the connect. Says whether another link has taken the fetches. */
    boolean tryAgain(PeerLink link, List<PendingFetch> unfinished);

    void onClosed(PeerLink link, Fault fault, boolean keptBlocksWaiting, long stalledTicks);
  }

  final Endpoint peer;
  final Leases leases;

  /** How many connects in a row have been made for these fetches. */
  int tries = 1;

  private final SlabPool pool;
  private final Ticks ticks;
  private final ReadWindow window;
  private final Listener listener;
  private final Deque<FetchAttempt> attempts = new ArrayDeque<>();
  private @Nullable Connection connection;
  private @Nullable Exchanges exchanges;
  private int lastStream;
  private long lastHeardTick;
  private long lastUsed = System.nanoTime();

  PeerLink(
      Endpoint peer,
      SlabPool pool,
      Ticks ticks,
      Leases leases,
      ReadWindow window,
      Listener listener) {
    this.peer = peer;
    this.pool = pool;
    this.ticks = ticks;
    this.leases = leases;
    this.window = window;
    this.listener = listener;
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

  int load() {
    return attempts.size();
  }

  boolean isIdleFor(long nanos) {
    return attempts.isEmpty() && System.nanoTime() - lastUsed > nanos;
  }

  void add(PendingFetch fetch) {
    lastUsed = System.nanoTime();
    lastStream = lastStream % Integer.MAX_VALUE + 1;
    attempts.add(new FetchAttempt(fetch, lastStream, leases, window));
  }

  /** Posts what there is room for, oldest fetch first, and says whether work is left. */
  boolean pump() {
    if (connection == null || exchanges == null) {
      return false;
    }
    for (int left = attempts.size(); left > 0; left--) {
      FetchAttempt attempt = attempts.remove();
      if (!attempt.pump(connection, exchanges)) {
        attempts.add(attempt);
      }
      if (attempt.fetch.flush()) {
        lastHeardTick = ticks.now();
        listener.onData(this);
      }
    }
    leases.renew(exchanges);
    return !attempts.isEmpty() || leases.hasRenewalsDue();
  }

  void tick() {
    attempts.removeIf(attempt -> attempt.fetch.isOver() && !attempt.awaitsPeer());
    // A long fetch is use too.
    attempts.forEach(attempt -> leases.use(attempt.fetch.request.shuffleId()));
    leases.forgetLapsed();
    if (!attempts.isEmpty() && (connection == null || !connection.isClosed())) {
      expire(attempts.stream().filter(attempt -> attempt.isLate(ticks.now())).toList());
    }
  }

  private void expire(List<FetchAttempt> late) {
    boolean holdMemory = late.stream().anyMatch(FetchAttempt::awaitsPeer);
    // With the default timeout, even a peer that has nothing else to do has renewed a lease since.
    if (holdMemory && ticks.now() - lastHeardTick > ticks.readTicks() * 3 / 4) {
      requireNonNull(connection).timeOut(ticks.readTicks());
      return;
    }
    if (late.stream().anyMatch(attempt -> !attempt.fetch.isOver())) {
      listener.onOverdue(
          this,
          new Fault(
              Fault.Blame.CONNECTION,
              FallbackReason.TIMEOUT,
              "one request, perhaps for a file on a stalled disk, made "
                  + ticks.readExplanation()));
    }
    late.forEach(attempt -> attempt.fetch.fail(FallbackReason.TIMEOUT));
    attempts.removeAll(late);
    if (holdMemory) {
      // The peer could still write there, so only the end of the QP gives that memory back.
      requireNonNull(connection).close(Fault.closed("a request is overdue"));
      listener.onSpent(this, takeUnfinished());
    }
  }

  /** Fails its fetches at once, rather than when the connection has been taken down. */
  void close(Fault fault) {
    if (connection != null) {
      connection.close(fault);
    }
    takeUnfinished().forEach(fetch -> fetch.fail(fault.reason()));
  }

  private List<PendingFetch> takeUnfinished() {
    List<PendingFetch> fetches = attempts.stream().map(attempt -> attempt.fetch).toList();
    attempts.clear();
    fetches.forEach(PendingFetch::restart);
    return fetches.stream().filter(fetch -> !fetch.isOver()).toList();
  }

  @Override
  public void onOpen(Connection opened, Handshake.Terms terms) {
    exchanges = new Exchanges(opened, pool, terms);
    lastHeardTick = ticks.now();
    attempts.forEach(attempt -> attempt.fetch.onConnected(ticks.now()));
    listener.onOpen(this);
  }

  @Override
  public void onMessage(Message message) throws ProtocolException {
    if (exchanges == null || !(message instanceof Message.Written written)) {
      throw new ProtocolException("a server sent something other than a reply");
    }
    lastHeardTick = ticks.now();
    exchanges.onWritten(written);
  }

  @Override
  public boolean awaitsReply() {
    return exchanges != null && !exchanges.isEmpty();
  }

  @Override
  public void onClosed(Fault fault) {
    List<PendingFetch> unfinished = takeUnfinished();
    if (window.brokeOnStaleAddress()) {
      listener.onSpent(this, unfinished);
    } else if (!fault.isRejection() || !listener.tryAgain(this, unfinished)) {
      unfinished.forEach(fetch -> fetch.fail(fault.reason()));
      listener.onClosed(
          this, fault, !unfinished.isEmpty(), connection == null ? 0 : connection.stalledTicks());
    }
  }

  @Override
  public void onReleased() {
    if (exchanges != null) {
      exchanges.release();
    }
  }
}
