package io.rdmashuffle.transport.fetch;

import io.rdmashuffle.transport.api.Backoff;
import io.rdmashuffle.transport.api.BlockReceiver;
import io.rdmashuffle.transport.api.BlockRequest;
import io.rdmashuffle.transport.api.Counter;
import io.rdmashuffle.transport.api.Counters;
import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.FetchHandle;
import io.rdmashuffle.transport.api.Host;
import io.rdmashuffle.transport.api.Incidents;
import io.rdmashuffle.transport.connection.ConnectionManager;
import io.rdmashuffle.transport.connection.Fault;
import io.rdmashuffle.transport.connection.Mailbox;
import io.rdmashuffle.transport.connection.Role;
import io.rdmashuffle.transport.connection.Ticks;
import io.rdmashuffle.transport.memory.Slab;
import io.rdmashuffle.transport.memory.SlabPool;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Gives each request to its peer's connection, or back to the caller if RDMA would keep it waiting.
 */
public final class FetchScheduler implements Role, AutoCloseable {
  /** Hears of a connection that failed while blocks waited for it. Must not block. */
  public interface FaultListener {
    void onFault(Endpoint peer, Fault fault);
  }

  /** So that a thousand readers with a thousand peers don't all knock at once. */
  private static final int MAX_DIALING = 32;

  /** Far more than a fast link holds, yet little enough that small blocks don't queue for long. */
  private static final long MAX_WINDOW_BYTES = 4 << 20;

  /** Among more peers than this, their connections fill the port together. */
  private static final int FEW_PEERS = 8;

  /** MANA rejects some connects that pass when they are made again. */
  private static final int CONNECT_TRIES = 3;

  private static final Comparator<PeerLink> BY_LOAD =
      Comparator.comparing((PeerLink link) -> !link.isOpen()).thenComparingInt(PeerLink::load);

  /** A peer whose last connection failed. */
  private record Suspect(Backoff backoff, FallbackReason reason) {}

  private final Host host;
  private final Mailbox mailbox;
  private final SlabPool pool;
  private final Packer<Slab> packer;
  private final long windowBytes;
  private final Counters counters;
  private final Incidents incidents;
  private final Runnable wake;
  private final PeerLink.Listener linkEvents = new LinkEvents();
  private final Ticks ticks;
  private final ConnectionManager manager;
  private final FaultListener faultListener;
  private final long maxBackoffTicks;
  private final Breaker breaker;
  private final Backoff refills;
  private final Map<Endpoint, List<PeerLink>> linksByPeer = new HashMap<>();
  private final int linksToFillPort;
  private final Map<Endpoint, Suspect> suspects = new HashMap<>();
  private final Set<PeerLink> toDial = new LinkedHashSet<>();
  private final Set<PeerLink> dialing = new HashSet<>();
  private final Set<PeerLink> busy = new LinkedHashSet<>();
  private final Set<Delivery> unfinished = ConcurrentHashMap.newKeySet();

  private volatile boolean closed;

  public FetchScheduler(
      Host host,
      Mailbox mailbox,
      Ticks ticks,
      SlabPool pool,
      ConnectionManager manager,
      int linksToFillPort,
      Counters counters,
      Incidents incidents,
      FaultListener faultListener) {
    this.incidents = incidents;
    this.counters = counters;
    this.host = host;
    this.mailbox = mailbox;
    this.ticks = ticks;
    this.pool = pool;
    this.manager = manager;
    this.linksToFillPort = linksToFillPort;
    this.faultListener = faultListener;
    wake = mailbox::wake;
    packer = new Packer<>(pool.slabBytes(), () -> pool.take(0), Slab::retain, Slab::release);
    windowBytes =
        Math.min(MAX_WINDOW_BYTES, (long) Math.max(1, pool.size() / 8) * pool.slabBytes());
    maxBackoffTicks = 8 * ticks.readTicks();
    breaker = new Breaker(maxBackoffTicks);
    refills = new Backoff(1, maxBackoffTicks);
  }

  /** For any thread. */
  public FetchHandle fetch(
      Endpoint peer, BlockRequest request, BlockReceiver receiver, Executor callbacks) {
    Delivery delivery =
        new Delivery(request.size(), receiver, callbacks, incidents, unfinished::remove);
    unfinished.add(delivery);
    if (request.size() > OffsetReads.MAX_BLOCKS) {
      delivery.failRest(FallbackReason.LOCAL_ERROR);
    } else if (closed || !mailbox.offer(() -> start(peer, request, delivery))) {
      delivery.failRest(FallbackReason.CONNECTION_LOST);
    }
    return delivery;
  }

  private void start(Endpoint peer, BlockRequest request, Delivery delivery) {
    if (closed) {
      delivery.failRest(FallbackReason.CONNECTION_LOST);
      return;
    }
    Suspect suspect = suspects.get(peer);
    PeerLink link = leastBusyLink(peer);
    if (link == null
        && breaker.allowsConnecting(ticks.now())
        && (suspect == null || suspect.backoff.isDue(ticks.now()))) {
      link = newLink(peer);
      // One after the other, since a card deals the cables of a bond to its QPs in turn.
      for (int i = 1; i < linksToFillPort && linksByPeer.size() <= FEW_PEERS; i++) {
        newLink(peer);
      }
    }
    // After a failure, connecting again happens in the background.
    if (link == null || (!link.isOpen() && (suspect != null || breaker.isOpen()))) {
      delivery.failRest(suspect == null ? FallbackReason.BREAKER_OPEN : suspect.reason);
      return;
    }
    Deadline deadline =
        new Deadline(ticks.now(), link.isOpen() ? 0 : ticks.connectTicks(), ticks.readTicks());
    link.add(new PendingFetch(request, delivery, deadline, windowBytes, wake));
    busy.add(link);
  }

  private @Nullable PeerLink leastBusyLink(Endpoint peer) {
    List<PeerLink> links = linksByPeer.get(peer);
    return links == null ? null : Collections.min(links, BY_LOAD);
  }

  private List<PeerLink> links() {
    return linksByPeer.values().stream().flatMap(List::stream).toList();
  }

  /** Drops what is known of where a shuffle's outputs are. For any thread. */
  public void forget(int shuffleId) {
    mailbox.offer(() -> links().forEach(link -> link.leases.forget(shuffleId)));
  }

  private PeerLink newLink(Endpoint peer) {
    PeerLink link =
        new PeerLink(
            peer,
            pool,
            ticks,
            new Leases(host.lease()),
            new ReadWindow(packer, windowBytes),
            linkEvents);
    linksByPeer.computeIfAbsent(peer, first -> new ArrayList<>(1)).add(link);
    toDial.add(link);
    return link;
  }

  @Override
  public void pump() {
    while (!toDial.isEmpty() && dialing.size() < MAX_DIALING) {
      PeerLink link = toDial.iterator().next();
      toDial.remove(link);
      dialing.add(link);
      link.dial(manager);
    }
    busy.removeIf(link -> !link.pump());
    if (busy.size() > 1) {
      // Whoever is first gets the memory that came free, so take turns at being first.
      PeerLink first = busy.iterator().next();
      busy.remove(first);
      busy.add(first);
    }
  }

  @Override
  public void tick() {
    packer.release();
    links().forEach(PeerLink::tick);
    suspects.values().removeIf(suspect -> suspect.backoff.isStale(ticks.now()));
    List<PeerLink> links = links();
    if (links.size() > host.idleConnectionBound()) {
      links.stream()
          .filter(link -> link.isIdleFor(host.lease().toNanos()))
          .limit(links.size() - host.idleConnectionBound())
          .forEach(link -> close(link, Fault.closed("idle")));
    } else if (linksByPeer.size() <= FEW_PEERS && links.size() < host.idleConnectionBound()) {
      refill();
    }
  }

  /** Replaces a lost connection to a peer that is in use, and needs several to fill the port. */
  private void refill() {
    List<Endpoint> lacking =
        linksByPeer.values().stream()
            .filter(links -> links.size() < linksToFillPort)
            .flatMap(
                links ->
                    links.stream()
                        .filter(link -> link.isOpen() && !link.isIdleFor(host.lease().toNanos()))
                        .limit(1))
            .map(link -> link.peer)
            .toList();
    if (lacking.isEmpty()) {
      refills.resetIfQuiet(ticks.now());
    } else if (refills.isDue(ticks.now())) {
      refills.fail(ticks.now(), 0);
      lacking.forEach(this::newLink);
    }
  }

  /** Says whether the link was still in use. */
  private boolean forget(PeerLink link) {
    toDial.remove(link);
    dialing.remove(link);
    busy.remove(link);
    List<PeerLink> links = linksByPeer.get(link.peer);
    if (links == null || !links.remove(link)) {
      return false;
    }
    if (links.isEmpty()) {
      linksByPeer.remove(link.peer);
    }
    return true;
  }

  private void close(PeerLink link, Fault fault) {
    link.close(fault);
    forget(link);
  }

  private void closeLinks(Fault fault) {
    links().forEach(link -> close(link, fault));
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

  private final class LinkEvents implements PeerLink.Listener {
    @Override
    public void onOpen(PeerLink link) {
      dialing.remove(link);
      busy.add(link);
      breaker.onConnected();
    }

    @Override
    public void onData(PeerLink link) {
      breaker.onData(ticks.now());
      if (!suspects.isEmpty()) {
        suspects.remove(link.peer);
      }
    }

    @Override
    public void onOverdue(PeerLink link, Fault fault) {
      faultListener.onFault(link.peer, fault);
    }

    @Override
    public void onSpent(PeerLink link, List<PendingFetch> fetches) {
      if (forget(link)) {
        counters.add(Counter.RECONNECTIONS, 1);
        fetches.forEach(newLink(link.peer)::add);
      }
    }

    @Override
    public boolean tryAgain(PeerLink link, List<PendingFetch> fetches) {
      if (link.tries == CONNECT_TRIES || !forget(link)) {
        return false;
      }
      PeerLink next = newLink(link.peer);
      next.tries += link.tries;
      fetches.forEach(next::add);
      return true;
    }

    @Override
    public void onClosed(PeerLink link, Fault fault, boolean keptBlocksWaiting, long stalledTicks) {
      boolean blameless = fault.blame() == Fault.Blame.NOBODY;
      if (!forget(link) || (blameless && link.isOpen() && !keptBlocksWaiting)) {
        return;
      }
      Suspect known = suspects.get(link.peer);
      Backoff backoff = known == null ? new Backoff(1, maxBackoffTicks) : known.backoff;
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
  }
}
