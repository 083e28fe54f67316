package io.rdmashuffle.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rdmashuffle.transport.api.Credentials;
import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.Resources;
import io.rdmashuffle.transport.protocol.Handshake;
import io.rdmashuffle.transport.protocol.LocateReply;
import io.rdmashuffle.transport.protocol.Location;
import io.rdmashuffle.transport.protocol.Message;
import io.rdmashuffle.transport.protocol.Refusal;
import io.rdmashuffle.transport.protocol.Slot;
import io.rdmashuffle.transport.verbs.CmChannel;
import io.rdmashuffle.transport.verbs.CmEvent;
import io.rdmashuffle.transport.verbs.CmId;
import io.rdmashuffle.transport.verbs.CompletionQueue;
import io.rdmashuffle.transport.verbs.Mapping;
import io.rdmashuffle.transport.verbs.MemoryRegion;
import io.rdmashuffle.transport.verbs.Poller;
import io.rdmashuffle.transport.verbs.ProtectionDomain;
import io.rdmashuffle.transport.verbs.QueuePair;
import io.rdmashuffle.transport.verbs.VerbsException;
import io.rdmashuffle.transport.verbs.WorkRequests;
import io.rdmashuffle.transport.verbs.WorkRequests.Opcode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** A connection made with bare verbs, to send what the product never would. */
public final class RawPeer implements AutoCloseable {
  public static final int BUFFER_BYTES = 128 << 10;

  /** ESTABLISHED, or the event that ended the attempt. */
  public final CmEvent outcome;

  public final ByteBuffer buffer;
  private final Resources opened = new Resources();
  private final CmChannel channel;
  private final CompletionQueue completions;
  private final QueuePair queuePair;
  private final MemoryRegion region;
  private final WorkRequests requests = opened.add(new WorkRequests());

  public static RawPeer connect(Endpoint server) throws IOException {
    return connect(server, request(server));
  }

  /** Tries once more if the peer's card rejects it, as MANA does. */
  public static RawPeer connect(Endpoint server, byte[] request) throws IOException {
    RawPeer first = new RawPeer(server, request);
    if (first.outcome.kind() != CmEvent.Kind.REJECTED
        || Refusal.decode(first.outcome.privateData()).isPresent()) {
      return first;
    }
    first.close();
    return new RawPeer(server, request);
  }

  private RawPeer(Endpoint server, byte[] request) throws IOException {
    channel = opened.add(new CmChannel());
    // It makes the channel non-blocking.
    new Poller(channel.descriptor()).close();
    CmId id = opened.add(channel.createId());
    id.resolveAddress(server.address(), server.address(), server.port(), Fabric.PATIENCE);
    nextEvent();
    id.resolveRoute(Fabric.PATIENCE);
    nextEvent();
    ProtectionDomain domain = opened.add(new ProtectionDomain(id.context(), false));
    completions = opened.add(new CompletionQueue(id.context(), 16, null));
    Mapping memory = opened.add(Mapping.anonymous(BUFFER_BYTES));
    buffer = memory.view(0, BUFFER_BYTES);
    region = opened.add(domain.registerBuffer(memory.address(), BUFFER_BYTES, true));
    queuePair = opened.add(new QueuePair(id, domain, completions, 4, null, 1));
    id.connect(request, 1, 6, 7);
    outcome = nextEvent();
  }

  /** A valid request from a new client of the application that {@link Node} belongs to. */
  public static byte[] request(Endpoint server) {
    return request(server, new Credentials("app", "secret".getBytes(UTF_8)));
  }

  public static byte[] request(Endpoint server, Credentials credentials) {
    return new Handshake(
            credentials.applicationId(),
            credentials.secret(),
            ThreadLocalRandom.current().nextLong(),
            new Handshake.Terms(true, Slot.MIN_BYTES))
        .request(server.incarnation());
  }

  public CmEvent nextEvent() {
    return await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(1))
        .pollInSameThread()
        .atMost(Fabric.PATIENCE)
        .until(channel::nextEvent, Objects::nonNull);
  }

  /** Posts the start of the buffer, waits, and says whether it succeeded. */
  public boolean post(Opcode opcode, int length, long remoteAddress, int remoteKey)
      throws VerbsException {
    requests.append(1, opcode, region, 0, length, remoteAddress, remoteKey, 0);
    requests.postChain(queuePair);
    return awaitCompletions(1);
  }

  public Location locate(int shuffleId, long mapId) throws IOException {
    int slotStart = BUFFER_BYTES - Slot.MIN_BYTES;
    ByteBuffer message = buffer.slice(0, Message.MAX_BYTES);
    Slot slot = new Slot(0, region.address() + slotStart, region.remoteKey(), Slot.MIN_BYTES);
    new Message.Locate(shuffleId, 1, slot, new long[] {mapId}).encode(message);
    requests.postReceive(queuePair, 2, region, Message.MAX_BYTES, Message.MAX_BYTES);
    requests.append(1, Opcode.SEND, region, 0, message.position(), 0, 0, 0);
    requests.postChain(queuePair);
    assertThat(awaitCompletions(2)).isTrue();
    return LocateReply.decode(buffer.slice(slotStart, LocateReply.sizeBytes(1)), slot, 1)
        .locations()
        .get(0);
  }

  private boolean awaitCompletions(int count) {
    AtomicInteger seen = new AtomicInteger();
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(1))
        .pollInSameThread()
        .atMost(Fabric.PATIENCE)
        .until(() -> seen.addAndGet(completions.poll()) == count);
    return completions.succeeded(0);
  }

  @Override
  public void close() {
    opened.close();
  }
}
