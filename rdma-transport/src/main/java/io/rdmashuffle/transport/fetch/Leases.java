package io.rdmashuffle.transport.fetch;

import io.rdmashuffle.transport.protocol.LocateReply;
import io.rdmashuffle.transport.protocol.Message;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * What one connection knows of where outputs are. It asks the server, and renews what is in use.
 */
final class Leases {
  private static final int RENEWAL_STREAM = 0;

  private final Duration term;
  private final Map<Integer, Lease> byShuffle = new HashMap<>();
  private final Set<Integer> renewalsDue = new LinkedHashSet<>();
  private boolean renewing;

  Leases(Duration term) {
    this.term = term;
  }

  Lease use(int shuffleId) {
    Lease lease = byShuffle.get(shuffleId);
    if (lease == null || lease.hasLapsed()) {
      lease = new Lease(term);
      byShuffle.put(shuffleId, lease);
    } else if (lease.claimRenewal()) {
      renewalsDue.add(shuffleId);
    }
    return lease;
  }

  /** Says whether there was room to ask. {@code afterwards} gets the lease that has the answer. */
  boolean locate(
      Exchanges exchanges, int shuffleId, int stream, long[] mapIds, Consumer<Lease> afterwards) {
    return exchanges.start(
        slot -> new Message.Locate(shuffleId, stream, slot, mapIds),
        (request, slab, reply) -> {
          Lease lease = byShuffle.computeIfAbsent(shuffleId, id -> new Lease(term));
          lease.learn(mapIds, LocateReply.decode(reply, request.slot(), mapIds.length));
          afterwards.accept(lease);
        });
  }

  /** One at a time, so that a paused server never runs out of receives because of them. */
  void renew(Exchanges exchanges) {
    if (!renewing && hasRenewalsDue()) {
      int shuffleId = renewalsDue.iterator().next();
      renewing =
          locate(
              exchanges,
              shuffleId,
              RENEWAL_STREAM,
              new long[0],
              lease -> {
                renewing = false;
                renewalsDue.remove(shuffleId);
              });
    }
  }

  boolean hasRenewalsDue() {
    return !renewalsDue.isEmpty();
  }

  /** The shuffle's readers have finished, so the server may now have room for what it had not. */
  void forget(int shuffleId) {
    byShuffle.remove(shuffleId);
    renewalsDue.remove(shuffleId);
    byShuffle.values().forEach(lease -> lease.locations.forgetUnexposed());
  }

  void forgetLapsed() {
    byShuffle.values().removeIf(Lease::hasLapsed);
  }
}
