package io.rdmashuffle.transport.connection;

import io.rdmashuffle.transport.api.Counter;
import io.rdmashuffle.transport.api.Counters;
import io.rdmashuffle.transport.verbs.WorkRequests;
import io.rdmashuffle.transport.verbs.WorkRequests.Opcode;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Gathers a connection's work requests, so that one call posts many. */
final class Chain {
  /** Only a chain's end is signalled, so a long one would keep its first blocks waiting. */
  private static final int MAX_BYTES = 256 << 10;

  private final WorkRequests requests;
  private final Counters counters;
  private @Nullable Consumer<WorkRequests> poster;
  private long bytes;

  Chain(WorkRequests requests, Counters counters) {
    this.requests = requests;
    this.counters = counters;
  }

  /**
   * Where to append one request of that length. What another poster has gathered is posted first.
   */
  WorkRequests extend(Consumer<WorkRequests> by, Opcode opcode, int length) {
    if (!by.equals(poster)
        || requests.chainLength() == WorkRequests.MAX_CHAIN
        || bytes >= MAX_BYTES) {
      flush();
    }
    poster = by;
    bytes += length;
    if (opcode == Opcode.SEND) {
      counters.add(Counter.CONTROL_MESSAGES, 1);
    }
    return requests;
  }

  void flush() {
    Consumer<WorkRequests> last = poster;
    poster = null;
    bytes = 0;
    if (last != null) {
      counters.add(Counter.WORK_REQUESTS, requests.chainLength());
      last.accept(requests);
    }
  }
}
