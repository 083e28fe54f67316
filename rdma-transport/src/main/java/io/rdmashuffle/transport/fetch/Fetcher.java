package io.rdmashuffle.transport.fetch;

import io.rdmashuffle.transport.api.BlockReceiver;
import io.rdmashuffle.transport.api.BlockRequest;
import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Host;
import io.rdmashuffle.transport.api.Settings;
import io.rdmashuffle.transport.connection.ConnectionManager;
import io.rdmashuffle.transport.connection.Fault;
import io.rdmashuffle.transport.connection.Mailbox;
import io.rdmashuffle.transport.connection.Role;
import io.rdmashuffle.transport.connection.Ticks;
import io.rdmashuffle.transport.memory.SlabPool;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;

/**
 * Gives each request to its peer's connection, or back to the caller if RDMA would keep it waiting.
 */
public final class Fetcher implements Role, AutoCloseable {
  /** Hears of a connection that failed while blocks waited for it. Must not block. */
  public interface FaultListener {
    void onFault(Endpoint peer, Fault fault);
  }

  /** So that a thousand readers with a thousand peers don't all knock at once. */
  private static final int MAX_DIALING = 32;

  /** Far more than a fast link holds, yet little enough that small blocks don't queue for long. */
  private static final long MAX_WINDOW_BYTES = 4 << 20;

  /** A peer whose last connection failed. */
  private record Suspect(Backoff backoff, FallbackReason reason) {}

  final Host host;
  final Mailbox mailbox;
  final SlabPool pool;
  final Packer packer;
  final long windowBytes;
  private final Ticks ticks;
  private final ConnectionManager manager;
  private final FaultListener faultListener;
  private final long maxBackoffTicks;
  private final Breaker breaker;
  private final Map<Endpoint, Link> links = new HashMap<>();
  private final Map<Endpoint, Suspect> suspects = new HashMap<>();
  private final Set<Link> toDial = new LinkedHashSet<>();
  private final Set<Link> dialing = new HashSet<>();
  private final Set<Link> busy = new LinkedHashSet<>();
  private final Set<Delivery> unfinished = ConcurrentHashMap.newKeySet();
  private int lastStream;
  private boolean closed;

  public Fetcher(
      Settings settings,
      Host host,
      Mailbox mailbox,
      Ticks ticks,
      SlabPool pool,
      ConnectionManager manager,
      FaultListener faultListener) {
    this.host = host;
    this.mailbox = mailbox;
    this.ticks = ticks;
    this.pool = pool;
    this.manager = manager;
    this.faultListener = faultListener;
    packer = new Packer(pool);
    windowBytes =
        Math.min(MAX_WINDOW_BYTES, (long) Math.max(1, pool.size() / 8) * pool.slabBytes());
    maxBackoffTicks = 8 * ticks.in(settings.readTimeout());
    breaker = new Breaker(maxBackoffTicks);
  }

  /** For any thread. */
  public void fetch(
      Endpoint peer, BlockRequest request, BlockReceiver receiver, Executor callbacks) {
    Delivery delivery = new Delivery(request.size(), receiver, callbacks, unfinished::remove);
    unfinished.add(delivery);
    if (request.size() > OffsetReads.MAX_BLOCKS
        || !mailbox.offer(() -> start(peer, request, delivery))) {
      delivery.failRest(FallbackReason.LOCAL_ERROR);
    }
  }

  private void start(Endpoint peer, BlockRequest request, Delivery delivery) {
    if (closed) {
      delivery.failRest(FallbackReason.CONNECTION_LOST);
      return;
    }
    Suspect suspect = suspects.get(peer);
    Link link = links.get(peer);
    if (link == null
        && breaker.allowsConnecting(ticks.now())
        && (suspect == null || suspect.backoff.isDue(ticks.now()))) {
      link = new Link(this, peer);
      links.put(peer, link);
      toDial.add(link);
    }
    // After a failure, connecting again happens in the background.
    if (link == null || (!link.isOpen() && (suspect != null || breaker.isOpen()))) {
      delivery.failRest(suspect == null ? FallbackReason.BREAKER_OPEN : suspect.reason);
      return;
    }
    lastStream = lastStream % Integer.MAX_VALUE + 1;
    link.add(new Fetch(this, link, lastStream, request, delivery));
    busy.add(link);
  }

  @Override
  public void pump() {
    while (!toDial.isEmpty() && dialing.size() < MAX_DIALING) {
      Link link = toDial.iterator().next();
      toDial.remove(link);
      dialing.add(link);
      link.dial(manager);
    }
    busy.removeIf(link -> !link.pump());
    if (busy.size() > 1) {
      // Whoever is first gets the memory that came free, so take turns at being first.
      Link first = busy.iterator().next();
      busy.remove(first);
      busy.add(first);
    }
  }

  @Override
  public void tick() {
    packer.release();
    links.values().forEach(Link::tick);
    suspects.values().removeIf(suspect -> suspect.backoff.isStale(ticks.now()));
    if (links.size() > host.idleConnectionBound()) {
      links.values().stream()
          .filter(link -> link.isIdleFor(host.lease().toNanos()))
          .limit(links.size() - host.idleConnectionBound())
          .toList()
          .forEach(link -> link.close(Fault.closed("idle")));
    }
  }

  void onOpen(Link link) {
    dialing.remove(link);
    busy.add(link);
    breaker.onConnected();
  }

  void onData(Endpoint peer) {
    breaker.onData(ticks.now());
    if (!suspects.isEmpty()) {
      suspects.remove(peer);
    }
  }

  void onClosed(Link link, Fault fault, boolean keptBlocksWaiting, long stalledTicks) {
    boolean blameless = fault.blame() == Fault.Blame.NOBODY;
    if (!forget(link) || (blameless && link.isOpen() && !keptBlocksWaiting)) {
      return;
    }
    Suspect known = suspects.get(link.peer);
    Backoff backoff = known == null ? new Backoff(maxBackoffTicks) : known.backoff;
    backoff.fail(ticks.now(), stalledTicks);
    suspects.put(link.peer, new Suspect(backoff, fault.reason()));
    if (!blameless && keptBlocksWaiting) {
      faultListener.onFault(link.peer, fault);
      if (breaker.onFault(fault, stalledTicks, ticks.now())) {
        closeLinks(
            new Fault(Fault.Blame.NOBODY, FallbackReason.BREAKER_OPEN, "the fabric seems down"));
      }
    }
  }

  /** Says whether the link was still in use. */
  boolean forget(Link link) {
    toDial.remove(link);
    dialing.remove(link);
    busy.remove(link);
    return links.remove(link.peer, link);
  }

  private void closeLinks(Fault fault) {
    List.copyOf(links.values()).forEach(link -> link.close(fault));
  }

  @Override
  public void close() {
    closed = true;
    try {
      closeLinks(Fault.closed("RDMA stopped on this side"));
      packer.release();
    } finally {
      // Even if the loop died half way through a request, nobody is left waiting.
      unfinished.forEach(delivery -> delivery.failRest(FallbackReason.CONNECTION_LOST));
    }
  }
}
