package io.rdmashuffle.transport.fetch;

import io.rdmashuffle.transport.connection.Connection;
import io.rdmashuffle.transport.connection.Work;
import io.rdmashuffle.transport.memory.Slab;
import io.rdmashuffle.transport.memory.SlabPool;
import io.rdmashuffle.transport.protocol.Handshake;
import io.rdmashuffle.transport.protocol.Message;
import io.rdmashuffle.transport.protocol.Rules;
import io.rdmashuffle.transport.protocol.Slot;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;

/**
 * One connection's requests that await a reply. Each has a slot: the request is sent from it, and
 * the server, having received that, writes the reply over it.
 */
final class Exchanges {
  /** Takes a reply. It retains the slab for any bytes that it needs after the call. */
  interface ReplyHandler<R> {
    void onReply(R request, Slab slab, ByteBuffer reply) throws ProtocolException;
  }

  private interface Completion {
    void accept(ByteBuffer reply) throws ProtocolException;
  }

  private record Pending(Slab slab, Completion completion) {}

  private record Sending(Slab slab) implements Work {
    @Override
    public void completed() {
      slab.release();
    }

    @Override
    public void abandoned() {
      slab.release();
    }
  }

  private final Connection connection;
  private final SlabPool pool;
  private final int slotBytes;

  /** Both what one peer may hold, and what all peers together must leave for READs. */
  private final int share;

  private final Map<Integer, Pending> pendingByTag = new HashMap<>(2);
  private int generation;

  Exchanges(Connection connection, SlabPool pool, Handshake.Terms terms) {
    this.connection = connection;
    this.pool = pool;
    slotBytes = Math.min(pool.slabBytes(), terms.maxReplyBytes());
    share = Math.min(Message.MAX_OUTSTANDING, (pool.size() + 7) / 8);
  }

  int slotBytes() {
    return slotBytes;
  }

  /** So that one request that is stuck on a slow file leaves slots for the others. */
  int slotsPerFetch() {
    return (share + 1) / 2;
  }

  boolean isEmpty() {
    return pendingByTag.isEmpty();
  }

  boolean hasRoom() {
    return pendingByTag.size() < share && connection.room() > 0;
  }

  /** Says whether there was room. Only if so is the request made. */
  <R extends Message.Request> boolean start(
      Function<Slot, R> makeRequest, ReplyHandler<R> handler) {
    Slab slab = hasRoom() ? pool.take(share) : null;
    if (slab == null) {
      return false;
    }
    int tag = ++generation << 16 | slab.number();
    R request =
        makeRequest.apply(
            new Slot(tag, slab.region().address(), slab.region().remoteKey(), slotBytes));
    pendingByTag.put(tag, new Pending(slab, reply -> handler.onReply(request, slab, reply)));
    ByteBuffer out = slab.view(0, Message.MAX_BYTES);
    request.encode(out);
    slab.retain();
    connection.send(slab, 0, out.position(), new Sending(slab));
    return true;
  }

  void onWritten(Message.Written written) throws ProtocolException {
    Rules.check(
        written.lengthBytes() >= 0 && written.lengthBytes() <= slotBytes,
        "a reply is longer than its slot");
    Pending pending = pendingByTag.remove(written.tag());
    if (pending == null) {
      throw new ProtocolException("a reply names no slot that awaits one");
    }
    try {
      pending.completion.accept(pending.slab.view(0, written.lengthBytes()));
    } finally {
      pending.slab.release();
    }
  }

  /** Call only once the QP is destroyed, since until then the server may still write. */
  void release() {
    pendingByTag.values().forEach(pending -> pending.slab.release());
    pendingByTag.clear();
  }
}
