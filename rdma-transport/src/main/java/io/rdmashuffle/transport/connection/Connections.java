package io.rdmashuffle.transport.connection;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.transport.api.Counter;
import io.rdmashuffle.transport.api.Counters;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.memory.QueueDepths;
import io.rdmashuffle.transport.protocol.Crc;
import io.rdmashuffle.transport.protocol.Message;
import io.rdmashuffle.transport.verbs.AsyncEvent;
import io.rdmashuffle.transport.verbs.CmId;
import io.rdmashuffle.transport.verbs.CompletionQueue;
import io.rdmashuffle.transport.verbs.QueuePair;
import io.rdmashuffle.transport.verbs.SharedReceiveQueue;
import io.rdmashuffle.transport.verbs.VerbsException;
import io.rdmashuffle.transport.verbs.WorkRequests;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** All the connections of one device: posts their work, hands out completions, tears them down. */
public final class Connections implements AutoCloseable {
  /** A connection that is closed, but whose QP may still be taking from the shared queue. */
  private static final class Closing {
    final long sinceTick;
    boolean drained;

    Closing(long sinceTick, boolean drained) {
      this.sinceTick = sinceTick;
      this.drained = drained;
    }
  }

  final Counters counters;
  private final Device device;
  private final QueueDepths depths;
  private final BooleanSupplier unpinMapOutput;
  private final Ticks ticks;
  private final Chain chain;
  private final Completions completions;
  private final Receives receives;
  private final Map<CmId, Connection> byId = new ConcurrentHashMap<>();
  private final Map<Integer, Connection> byQueuePair = new HashMap<>();
  private final Deque<Connection> justClosed = new ArrayDeque<>();
  private final Map<Connection, Closing> closing = new HashMap<>();
  private int lastSerial;

  /** {@code unpinMapOutput} makes room for a queue, and says whether there was any to make. */
  public Connections(
      Device device,
      QueueDepths depths,
      BooleanSupplier unpinMapOutput,
      Ticks ticks,
      WorkRequests requests,
      Receives receives,
      Completions completions,
      Counters counters) {
    this.device = device;
    this.depths = depths;
    this.unpinMapOutput = unpinMapOutput;
    this.ticks = ticks;
    chain = new Chain(requests, counters);
    this.completions = completions;
    this.receives = receives;
    this.counters = counters;
  }

  /** For any thread. */
  public int count() {
    return byId.size();
  }

  /** Takes over the id. */
  Connection add(CmId id, boolean fetches, Connection.Handler handler) {
    lastSerial = lastSerial % Integer.MAX_VALUE + 1;
    Connection connection =
        new Connection(
            chain, justClosed::add, ticks, id, lastSerial, depths.take(fetches), handler);
    byId.put(id, connection);
    return connection;
  }

  @Nullable Connection find(CmId id) {
    return byId.get(id);
  }

  void createQueuePair(Connection connection) throws IOException {
    if (!device.context.equals(connection.id.context())) {
      throw new IOException("the route to the peer leaves by a device other than " + device.name());
    }
    QueuePair queuePair;
    try {
      queuePair = newQueuePair(connection);
    } catch (VerbsException e) {
      // Unpinned output can still be pushed, whereas without a queue nothing moves.
      if (!e.isOutOfMemory() || !unpinMapOutput.getAsBoolean()) {
        throw e;
      }
      queuePair = newQueuePair(connection);
    }
    connection.queuePair = queuePair;
    byQueuePair.put(queuePair.number(), connection);
    receives.attach(connection, byQueuePair.size());
  }

  private QueuePair newQueuePair(Connection connection) throws VerbsException {
    Completions.Queue queue = completions.withRoomForConnection();
    QueuePair queuePair =
        new QueuePair(
            connection.id,
            device.domain(),
            queue.verbs,
            connection.sendDepth(),
            receives.shared(),
            Message.MAX_OUTSTANDING);
    queue.connections++;
    connection.completions = queue;
    return queuePair;
  }

  void flush() {
    chain.flush();
  }

  /** Handles one batch of each queue's completions, and says whether there was any. */
  boolean poll() throws VerbsException {
    boolean any = false;
    for (int index = 0; index < completions.queues.size(); index++) {
      CompletionQueue queue = completions.queues.get(index).verbs;
      int count = queue.poll();
      for (int i = 0; i < count; i++) {
        complete(queue, i);
      }
      any |= count > 0;
    }
    return any;
  }

  /** Handles every completion that was there at the call. */
  void drain() throws VerbsException {
    int batchesLeft = device.completionCapacity / CompletionQueue.BATCH + 1;
    while (batchesLeft > 0 && poll()) {
      batchesLeft--;
    }
  }

  private void complete(CompletionQueue queue, int i) throws VerbsException {
    long workId = queue.workId(i);
    boolean isReceive = (workId & Receives.RECEIVE) != 0;
    int serial = (int) ((workId & ~Receives.RECEIVE) >> 32);
    Connection connection = byQueuePair.get(queue.queuePairNumber(i));
    if (connection != null
        && (connection.fault != null || (serial != 0 && serial != connection.serial))) {
      connection = null;
    }
    // A flushed receive says nothing of the cause, such as a refusal, whose event may come later.
    if (isReceive && queue.flushed(i)) {
      connection = null;
    }
    try {
      if (connection == null) {
        return;
      }
      if (!queue.succeeded(i)) {
        Fault.Blame blame = queue.unanswered(i) ? Fault.Blame.SILENCE : Fault.Blame.CONNECTION;
        // iWARP ends the connection at a bad address, and may report no more than a flush.
        if (!isReceive
            && (queue.deniedAccess(i) || (device.limits().iwarp() && queue.flushed(i)))) {
          connection.refuse((int) workId);
        }
        // An oversized message ends here, as a length error.
        counters.add(Counter.PROTOCOL_ERRORS, isReceive ? 1 : 0);
        connection.close(
            new Fault(
                blame,
                FallbackReason.CONNECTION_LOST,
                "a work request failed: " + queue.statusText(i)));
      } else if (isReceive) {
        connection.madeProgress();
        connection.handler.onMessage(
            queue.isRemoteWrite(i)
                ? new Message.Written(queue.immediate(i), queue.lengthBytes(i))
                : Message.decode(receives.message((int) workId, queue.lengthBytes(i))));
      } else {
        connection.completeThrough((int) workId);
      }
    } catch (ProtocolException e) {
      counters.add(Counter.PROTOCOL_ERRORS, 1);
      FallbackReason reason =
          e instanceof Crc.Mismatch
              ? FallbackReason.VERIFY_MISMATCH
              : FallbackReason.CONNECTION_LOST;
      requireNonNull(connection).close(Fault.of(reason, e));
    } finally {
      if (isReceive) {
        receives.post(connection, (int) workId);
      }
    }
  }

  void onAsyncEvent(AsyncEvent event) throws IOException {
    SharedReceiveQueue shared = receives.shared();
    boolean ofShared = shared != null && event.subject() == shared.address();
    Connection connection = byQueuePair.get((int) event.subject());
    switch (event.kind()) {
      case QP_FAILED -> {
        if (connection != null) {
          closeOnEvent(
              connection,
              new Fault(Fault.Blame.CONNECTION, FallbackReason.CONNECTION_LOST, event.name()));
        }
      }
      case QP_DRAINED -> {
        Closing state = closing.get(connection);
        if (state != null) {
          state.drained = true;
        }
      }
      case PORT_DOWN -> {
        // With no other card to go to, the connections may yet ride it out.
        if (device.choice().hasSpare() && event.subject() == device.listener.devicePort()) {
          throw new IOException("its port went down");
        }
      }
      case QUEUE_FAILED -> {
        if (ofShared || completions.includes(event.subject())) {
          throw new IOException(event.name());
        }
      }
      case DEVICE_FAILED -> throw new IOException(event.name());
      case OTHER -> {}
    }
  }

  /** An event only says that a connection has ended. A completion that came first may say why. */
  void closeOnEvent(Connection connection, Fault fault) throws VerbsException {
    drain();
    connection.close(fault);
  }

  void tick() {
    byId.values().forEach(Connection::checkDeadline);
  }

  /** Takes closed connections a step towards their end, and says whether there was any. */
  boolean reap() throws VerbsException {
    if (justClosed.isEmpty() && closing.isEmpty()) {
      return false;
    }
    boolean worked = haltClosed();
    // Destroying a QP that is not drained could lose a shared receive, but not every card says
    // when.
    List<Connection> done =
        closing.entrySet().stream()
            .filter(
                entry -> entry.getValue().drained || ticks.now() - entry.getValue().sinceTick > 1)
            .map(Map.Entry::getKey)
            .toList();
    if (done.isEmpty()) {
      return worked;
    }
    drain();
    done.forEach(this::destroy);
    // Their last completions must leave the CQ before their places are taken again.
    drain();
    return true;
  }

  private boolean haltClosed() {
    boolean any = !justClosed.isEmpty();
    for (Connection connection = justClosed.poll();
        connection != null;
        connection = justClosed.poll()) {
      if (!connection.cannotBeEnded) {
        halt(connection);
      }
      connection.handler.onClosed(requireNonNull(connection.fault));
    }
    return any;
  }

  /** The connect has had its outcome. If the connection was closed meanwhile, it can now end. */
  void onConnectEnded(Connection connection) {
    boolean waited = connection.cannotBeEnded && connection.fault != null;
    connection.cannotBeEnded = false;
    if (waited && !justClosed.contains(connection)) {
      halt(connection);
    }
  }

  /** Whether closing would wait for a connect, which can take minutes. */
  public boolean hasPendingConnect() {
    return byId.values().stream().anyMatch(connection -> connection.cannotBeEnded);
  }

  private void halt(Connection connection) {
    closing.put(
        connection, new Closing(ticks.now(), receives.shared() == null || !connection.open));
    connection.id.disconnect();
    if (connection.queuePair != null) {
      connection.queuePair.halt();
    }
  }

  private void destroy(Connection connection) {
    closing.remove(connection);
    if (connection.queuePair != null) {
      byQueuePair.remove(connection.queuePair.number());
      connection.queuePair.close();
      requireNonNull(connection.completions).connections--;
    }
    connection.id.close();
    receives.detach(connection);
    depths.giveBack(connection.sendDepth());
    connection.abandonWork();
    connection.handler.onReleased();
    byId.remove(connection.id);
  }

  @Override
  public void close() {
    byId.values()
        .forEach(connection -> connection.close(Fault.closed("RDMA stopped on this side")));
    haltClosed();
    List.copyOf(closing.keySet()).forEach(this::destroy);
    // Last, so that the others don't wait with them.
    for (Connection pending : List.copyOf(byId.values())) {
      halt(pending);
      destroy(pending);
    }
  }
}
