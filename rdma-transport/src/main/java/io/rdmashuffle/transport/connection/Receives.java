package io.rdmashuffle.transport.connection;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Incidents;
import io.rdmashuffle.transport.api.Resources;
import io.rdmashuffle.transport.api.Settings;
import io.rdmashuffle.transport.protocol.Message;
import io.rdmashuffle.transport.verbs.Mapping;
import io.rdmashuffle.transport.verbs.MemoryRegion;
import io.rdmashuffle.transport.verbs.ProtectionDomain;
import io.rdmashuffle.transport.verbs.SharedReceiveQueue;
import io.rdmashuffle.transport.verbs.VerbsException;
import io.rdmashuffle.transport.verbs.WorkRequests;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The buffers that control messages arrive in: on one shared queue that grows with the connections,
 * or a few for each connection. The latter also serves iWARP, where a SEND that finds no receive is
 * fatal.
 */
public final class Receives implements AutoCloseable {
  /** Marks the wr_id of a receive. Below it are the connection's serial and the buffer's index. */
  static final long RECEIVE = Long.MIN_VALUE;

  private static final int GROUP = 64;

  private final ProtectionDomain domain;
  private final WorkRequests requests;
  private final Incidents incidents;
  private final int capacity;
  private final Mapping memory;
  private final @Nullable SharedReceiveQueue shared;
  private final List<MemoryRegion> groups = new ArrayList<>();
  private final Deque<Integer> free = new ArrayDeque<>();
  private final Map<Connection, int[]> assigned = new HashMap<>();
  private final Resources resources;
  private int registered;

  public Receives(
      Device device, Settings settings, long maxBytes, WorkRequests requests, Incidents incidents)
      throws VerbsException {
    this.domain = device.domain();
    this.requests = requests;
    this.incidents = incidents;
    int sharedLimit = device.limits().iwarp() ? 0 : device.limits().sharedReceives();
    int wanted = settings.recvQueueDepth();
    // An SRQ's receives could all complete on one CQ.
    int sharable = Math.min(sharedLimit, device.completionCapacity / 2);
    capacity =
        (int)
            Math.min(
                maxBytes / Message.MAX_BYTES,
                sharedLimit == 0 ? wanted : Math.min(wanted, sharable));
    try (Resources opened = new Resources()) {
      memory = opened.add(Mapping.anonymous((long) capacity * Message.MAX_BYTES));
      opened.add(() -> groups.forEach(MemoryRegion::close));
      shared = sharedLimit == 0 ? null : opened.add(new SharedReceiveQueue(domain, capacity));
      registerGroup();
      fillShared();
      resources = opened.handOver();
    }
  }

  public int capacity() {
    return capacity;
  }

  @Nullable SharedReceiveQueue shared() {
    return shared;
  }

  /** Makes sure that a new connection, one of {@code connectionCount}, can receive. */
  void attach(Connection connection, int connectionCount) throws IOException {
    if (shared != null) {
      // Enough for all that can be due, since a SEND that finds no receive holds up its whole QP.
      growTo(connectionCount * Message.MAX_OUTSTANDING);
      return;
    }
    if (free.size() < Message.MAX_OUTSTANDING && registered < capacity) {
      registerGroup();
    }
    if (free.size() < Message.MAX_OUTSTANDING) {
      throw new IOException(
          "all " + capacity + " receives are taken; raise bufferPoolSize or recvQueueDepth");
    }
    int[] buffers = IntStream.generate(free::pop).limit(Message.MAX_OUTSTANDING).toArray();
    assigned.put(connection, buffers);
    for (int buffer : buffers) {
      post(connection, buffer);
    }
  }

  /** Call only once the connection's QP is destroyed. */
  void detach(Connection connection) {
    int[] buffers = assigned.remove(connection);
    if (buffers != null) {
      IntStream.of(buffers).forEach(free::push);
    }
  }

  ByteBuffer message(int buffer, int length) {
    return memory.view((long) buffer * Message.MAX_BYTES, length);
  }

  /** A shared buffer is posted again whatever became of its connection. */
  void post(@Nullable Connection connection, int buffer) throws VerbsException {
    MemoryRegion group = groups.get(buffer / GROUP);
    int offset = buffer % GROUP * Message.MAX_BYTES;
    if (shared != null) {
      requests.postReceive(shared, RECEIVE | buffer, group, offset, Message.MAX_BYTES);
    } else if (connection != null && connection.fault == null) {
      long workId = RECEIVE | (long) connection.serial << 32 | buffer;
      try {
        requests.postReceive(
            requireNonNull(connection.queuePair), workId, group, offset, Message.MAX_BYTES);
      } catch (VerbsException e) {
        // Some cards refuse work on a QP that has failed, which is no fault of the device.
        connection.close(Fault.of(FallbackReason.CONNECTION_LOST, e));
      }
    }
  }

  private void growTo(int buffers) throws VerbsException {
    try {
      while (registered < Math.min(buffers, capacity)) {
        registerGroup();
      }
    } catch (VerbsException e) {
      incidents.report("Can't add receive buffers, so peers may have to send again", e);
    }
    fillShared();
  }

  private void registerGroup() throws VerbsException {
    int count = Math.min(GROUP, capacity - registered);
    long start = memory.address() + (long) registered * Message.MAX_BYTES;
    groups.add(domain.registerBuffer(start, (long) count * Message.MAX_BYTES, false));
    IntStream.range(registered, registered + count).forEach(free::add);
    registered += count;
  }

  private void fillShared() throws VerbsException {
    if (shared == null) {
      return;
    }
    while (!free.isEmpty()) {
      post(null, free.element());
      free.remove();
    }
  }

  @Override
  public void close() {
    resources.close();
  }
}
