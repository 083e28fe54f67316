package io.rdmashuffle.transport;

import static io.rdmashuffle.testing.Fabric.eventually;
import static io.rdmashuffle.testing.MapOutputs.blocks;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.testing.Node;
import io.rdmashuffle.testing.RawPeer;
import io.rdmashuffle.testing.TestDevice;
import io.rdmashuffle.transport.api.BlockRequest;
import io.rdmashuffle.transport.api.Counter;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Status;
import io.rdmashuffle.transport.memory.Slab;
import io.rdmashuffle.transport.protocol.Message;
import io.rdmashuffle.transport.protocol.Refusal;
import io.rdmashuffle.transport.verbs.CmEvent;
import io.rdmashuffle.transport.verbs.DeviceLimits;
import io.rdmashuffle.transport.verbs.MemoryRegion;
import io.rdmashuffle.transport.verbs.WorkRequests.Opcode;
import java.io.IOException;
import java.net.NetworkInterface;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConnectionContractTest extends Contract {
  private static final BlockRequest ONE_BLOCK = blocks(0, 1, 0, 1);

  @BeforeEach
  void writeOneBlock() {
    outputs.write(0, 1, 100);
  }

  @Test
  void unusualSettingsReachTheQueuePairsAtBothEnds() throws IOException {
    String[] unusual = {
      "retryCount=3",
      "rnrRetryCount=5",
      "ackTimeout=4s",
      "minRnrTimer=2560us",
      "typeOfService=104",
      "sendQueueDepth=31",
      "recvQueueDepth=63",
      "readDepth=2"
    };
    Node server = node(unusual);
    Node reader = node(unusual);
    reader.fetch(server, ONE_BLOCK).overRdma();

    DeviceLimits limits = Internals.limitsOf(reader);
    Map<String, Integer> expected =
        new HashMap<>(Map.of("max_rd_atomic", 2, "max_dest_rd_atomic", 2));
    if (!limits.iwarp()) {
      expected.putAll(Map.of("retry_cnt", 3, "rnr_retry", 5, "timeout", 20, "min_rnr_timer", 16));
    }
    // On InfiniBand the subnet manager turns it into a service level.
    if (!limits.iwarp() && !limits.infiniband()) {
      expected.put("ah_attr.grh.traffic_class", 104);
    }
    for (Node node : List.of(reader, server)) {
      // A server posts little. Real devices round depths up.
      int sends = node == reader ? 31 : 16;
      int receives = limits.sharedReceives() > 0 && !limits.iwarp() ? 63 : Message.MAX_OUTSTANDING;
      int slack = TestDevice.isSimulated() ? 1 : 3;
      for (Map<String, Integer> actual : Internals.queuePairsOf(node)) {
        assertThat(actual).containsAllEntriesOf(expected);
        assertThat(actual.get("cap.max_send_wr")).isBetween(sends, slack * sends);
        assertThat(actual.get("cap.max_recv_wr")).isBetween(receives, slack * receives);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"4, 128", "128, 4"})
  void peersWithUnequalReadDepthsAgreeOnTheLower(int serverDepth, int readerDepth)
      throws IOException {
    Node server = node("readDepth=" + serverDepth);
    Node reader = node("readDepth=" + readerDepth);
    reader.fetch(server, ONE_BLOCK).overRdma();
    assertThat(Internals.queuePairsOf(reader)).allMatch(of -> of.get("max_rd_atomic") == 4);
    assertThat(Internals.queuePairsOf(server)).allMatch(of -> of.get("max_dest_rd_atomic") == 4);
  }

  @Test
  void strangersAreRefusedBeforeAcceptAndCounted() throws IOException {
    Node server = node();
    for (String difference : List.of("secret=other", "application=other")) {
      try (Node stranger = node(difference)) {
        assertThat(stranger.fetch(server, ONE_BLOCK).failures())
            .containsValue(FallbackReason.REFUSED);
      }
    }
    byte[] request = RawPeer.request(server.endpoint());
    try (RawPeer first = RawPeer.connect(server.endpoint(), request)) {
      assertThat(first.outcome.kind()).isEqualTo(CmEvent.Kind.ESTABLISHED);
    }
    assertThat(refusalOf(server, request)).isEqualTo(Refusal.REPLAY);
    // As release 0.2.0 asks.
    request[4] = 1;
    request[5] = 1;
    assertThat(refusalOf(server, request)).isEqualTo(Refusal.VERSION);
    assertThat(refusalOf(server, new byte[] {1, 2, 3})).isEqualTo(Refusal.MALFORMED);

    assertThat(
            Stream.of(Counter.values())
                .filter(counter -> counter.label().startsWith("refusals."))
                .map(server::count))
        .hasSize(5)
        .as("once for each connection, of which a bond has several")
        .allMatch(count -> count >= 1 && count <= 4);
    node().fetch(server, ONE_BLOCK).overRdma();
  }

  @ParameterizedTest(name = "{0} bytes")
  @ValueSource(ints = {40, Message.MAX_BYTES + 1})
  void aMalformedOrOversizedMessageClosesOnlyItsConnection(int length) throws IOException {
    Node server = node("maxPinnedMemory=0");
    Node bystander = node();
    bystander.fetch(server, ONE_BLOCK).overRdma();

    try (RawPeer peer = RawPeer.connect(server.endpoint())) {
      peer.post(Opcode.SEND, length, 0, 0);
      assertThat(peer.nextEvent().kind()).isEqualTo(CmEvent.Kind.DISCONNECTED);
    }

    bystander.fetch(server, ONE_BLOCK).overRdma();
    assertThat(bystander.count(Counter.CONTROL_MESSAGES))
        .as("one LOCATE, so the connection lived")
        .isEqualTo(3);
    if (length <= Message.MAX_BYTES) {
      assertThat(server.count(Counter.PROTOCOL_ERRORS)).isEqualTo(1);
    }
  }

  @Test
  void anOverLongWriteFailsAndLeavesTheNextSlotUntouched() throws IOException {
    Node node = node();
    int slotBytes = Internals.of(node, "receivePool.slabBytes", Integer.class);
    List<?> slots = Internals.of(node, "receivePool.all", List.class);
    MemoryRegion slot = ((Slab) slots.get(0)).region();
    Slab neighbour = (Slab) slots.get(1);
    assertThat(neighbour.region().address()).isEqualTo(slot.address() + slotBytes);

    try (RawPeer peer = RawPeer.connect(node.endpoint())) {
      peer.buffer.putLong(slotBytes - Long.BYTES, -1).putLong(slotBytes, -1);
      assertThat(peer.post(Opcode.WRITE, slotBytes, slot.address(), slot.remoteKey())).isTrue();
      assertThat(((Slab) slots.get(0)).getLong(slotBytes - Long.BYTES)).isEqualTo(-1);
      Opcode push = Internals.limitsOf(node).iwarp() ? Opcode.WRITE : Opcode.WRITE_WITH_IMMEDIATE;
      assertThat(peer.post(push, slotBytes + Long.BYTES, slot.address(), slot.remoteKey()))
          .isFalse();
    }
    assertThat(neighbour.getLong(0)).isZero();
  }

  @Test
  void idleConnectionsAreClosedPastTheBoundAndOpenedAgainOnDemand() {
    List<Node> servers =
        List.of(node("bufferPoolSize=1m"), node("bufferPoolSize=1m"), node("bufferPoolSize=1m"));
    Node reader = node("idleBound=1", "lease=100ms", "bufferPoolSize=1m");
    for (int round = 0; round < 2; round++) {
      servers.forEach(server -> reader.fetch(server, ONE_BLOCK).overRdma());
      eventually(() -> assertThat(reader.usage().connections()).isEqualTo(1));
    }
  }

  @Test
  void aServerPastTheBoundDropsReadersThatHaveGoneSilent() throws IOException {
    Node server = node("idleBound=0", "lease=100ms");
    try (RawPeer silent = RawPeer.connect(server.endpoint())) {
      assertThat(silent.nextEvent().kind()).isEqualTo(CmEvent.Kind.DISCONNECTED);
    }
  }

  @Test
  void theAddressIsFoundUnaidedOrThroughAnyKindOfName() throws IOException {
    Status.Up found = node("bufferPoolSize=1m").up();
    String nic = NetworkInterface.getByInetAddress(found.endpoint().address()).getName();
    String address = found.endpoint().address().getHostAddress();
    boolean isCard = !TestDevice.CARD_ADDRESS.isEmpty();
    assertThat(address)
        .isEqualTo(
            isCard
                ? TestDevice.CARD_ADDRESS
                : TestDevice.isSimulated() ? "127.0.0.1" : "192.0.2.1");
    // A real host may have another card in the subnet.
    for (String name : List.of(nic, found.device(), address + (isCard ? "" : "/24"))) {
      assertThat(
              node("interface=absent0, 203.0.113.0/24," + name, "bufferPoolSize=1m").up().device())
          .isEqualTo(found.device());
    }
    assertThat(node("interface=absent0").transport.status())
        .isInstanceOfSatisfying(
            Status.Down.class,
            down ->
                assertThat(down.explanation())
                    .contains("test.interface", found.device() + ": not listed"));
  }

  @Test
  void aPortThatIsTakenCountsUpward() {
    assertThat(List.of(node("port=20500").endpoint().port(), node("port=20500").endpoint().port()))
        .containsExactly(20500, 20501);
  }

  private static Refusal refusalOf(Node server, byte[] request) throws IOException {
    try (RawPeer peer = RawPeer.connect(server.endpoint(), request)) {
      assertThat(peer.outcome.kind()).isEqualTo(CmEvent.Kind.REJECTED);
      return Refusal.decode(peer.outcome.privateData()).orElseThrow();
    }
  }
}
