package io.rdmashuffle.transport.fetch;

import io.rdmashuffle.transport.protocol.LocateReply;
import java.time.Duration;

/**
 * What one connection knows of one shuffle. The server can't see READs, so the reader renews this
 * while it is in use. A lapse costs at worst a failed READ, never wrong bytes.
 */
final class Lease {
  Locations locations = new Locations();
  private final long termNanos;
  private long epoch;
  private long renewedAt = System.nanoTime();

  Lease(Duration term) {
    termNanos = term.toNanos();
  }

  boolean hasLapsed() {
    return System.nanoTime() - renewedAt > 2 * termNanos;
  }

  /** If it is time to renew, counts this as the renewal and returns true. */
  boolean claimRenewal() {
    long now = System.nanoTime();
    if (now - renewedAt <= termNanos) {
      return false;
    }
    renewedAt = now;
    // The server may have found room for them since.
    locations.forgetUnexposed();
    return true;
  }

  void learn(long[] mapIds, LocateReply reply) {
    if (reply.epoch() != epoch) {
      epoch = reply.epoch();
      locations = new Locations();
    }
    for (int i = 0; i < mapIds.length; i++) {
      locations.put(mapIds[i], reply.locations().get(i));
    }
  }
}
