package io.rdmashuffle.transport;

import static io.rdmashuffle.testing.Fabric.eventually;
import static io.rdmashuffle.testing.MapOutputs.blocks;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rdmashuffle.testing.Fabric;
import io.rdmashuffle.testing.Node;
import io.rdmashuffle.testing.RawPeer;
import io.rdmashuffle.testing.TestDevice;
import io.rdmashuffle.testing.Transfer;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.verbs.Mapping;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the drivers of real cards do, and Soft-RoCE does not. */
@Tag("simulated")
class CardFaultsTest {
  @Test
  void smallFilesComeFromTheRightPageOnConnectX3() throws IOException {
    try (Fabric fabric = new Fabric("mlx4")) {
      fabric.outputs.write(0, 50, 3000, 3000);
      Transfer transfer = fabric.node().fetch(fabric.node(), blocks(0, 50, 1, 2)).overRdma();
      assertThat(transfer.readBytes()).isEqualTo(50 * 3000);
    }
  }

  @Test
  void queuesTakeLockedMemoryFromMapOutput() throws IOException {
    try (Fabric fabric = new Fabric("mlx5,memlock=8m")) {
      fabric.outputs.write(0, 400, 20_000);
      List<Node> peers = Stream.generate(() -> fabric.node("bufferPoolSize=1m")).limit(3).toList();
      Node full = fabric.node("maxPinnedMemory=1g");
      Transfer filling = peers.get(0).fetch(full, blocks(0, 400, 0, 1)).overRdma();
      assertThat(filling.pushedBytes()).as("what the limit left unpinned").isPositive();

      peers.forEach(peer -> full.fetch(peer, blocks(0, 1, 0, 1)).overRdma());

      assertThat(full.usage().pinnedBytes()).isLessThan(filling.readBytes());
      assertThat(peers.get(0).fetch(full, blocks(0, 400, 0, 1)).overRdma().readBytes())
          .isPositive();
    }
  }

  @Test
  void anIwarpConnectThatIsNeverAnsweredHoldsUpNoOtherPeer() throws IOException {
    try (Fabric fabric = new Fabric("iwarp")) {
      fabric.outputs.write(0, 1, 100);
      Node silent = fabric.node();
      Node well = fabric.node();
      Node reader = fabric.node("connectTimeout=200ms");
      Runnable resume = Internals.pauseLoop(silent);
      try {
        assertThat(reader.fetch(silent, blocks(0, 1, 0, 1)).failures())
            .containsValue(FallbackReason.TIMEOUT);
        eventually(() -> reader.fetch(well, blocks(0, 1, 0, 1)).overRdma());
        assertThat(TestDevice.status().get("connect_waits")).isZero();
      } finally {
        resume.run();
      }
      eventually(() -> assertThat(reader.usage().connections()).isEqualTo(1));
    }
  }

  @Test
  void norDoesItHoldUpTheEnd() throws IOException {
    try (Fabric fabric = new Fabric("iwarp")) {
      Node silent = fabric.node();
      Runnable resume = Internals.pauseLoop(silent);
      try (Node reader = new Node(fabric.outputs, fabric.outputs, "connectTimeout=200ms")) {
        assertThat(reader.fetch(silent, blocks(0, 1, 0, 1)).failures()).hasSize(1);
      } finally {
        long pendingAfterTheEnd = TestDevice.status().get("qps");
        resume.run();
        assertThat(pendingAfterTheEnd).isEqualTo(1);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void everyRegionHasRelaxedOrderingUnlessThatIsTurnedOff(boolean relaxed) throws IOException {
    try (Fabric fabric = new Fabric("mlx5")) {
      fabric.outputs.write(0, 1, 100);
      Node node = relaxed ? fabric.node() : fabric.node("relaxedOrdering=false");
      node.fetch(node, blocks(0, 1, 0, 1)).overRdma();
      assertThat(TestDevice.status().get("relaxed_mrs"))
          .isEqualTo(relaxed ? TestDevice.status().get("mrs") : 0);
    }
  }

  @Test
  void thePoolAsksForHugePagesAndStartsOnOne() throws IOException {
    try (Fabric fabric = new Fabric("mlx5")) {
      Node node = fabric.node("bufferPoolSize=12m");
      for (String pool : List.of("receivePool", "stagingPool")) {
        long address = Internals.of(node, pool + ".memory", Mapping.class).address();
        assertThat(address % (2 << 20)).isZero();
        String maps = Files.readString(Path.of("/proc/self/smaps"));
        String flags =
            maps.substring(maps.indexOf("VmFlags", maps.indexOf(Long.toHexString(address) + "-")));
        assertThat(flags.lines().findFirst().orElseThrow()).contains(" hg");
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bond", "link=400,slowdown=1"})
  void aPeerGetsASecondConnectionWhereOneCannotFillThePort(String profile) throws IOException {
    try (Fabric fabric = new Fabric("mlx5," + profile)) {
      fabric.outputs.write(0, 4, 100_000);
      Node server = fabric.node();
      Node reader = fabric.node();
      Runnable resume = Internals.pauseLoop(reader);
      List<Transfer> transfers =
          Stream.generate(() -> reader.fetch(server, blocks(0, 4, 0, 1))).limit(4).toList();
      resume.run();
      transfers.forEach(Transfer::overRdma);
      assertThat(reader.usage().connections()).isEqualTo(2);
      assertThat(Internals.workRequestsByConnection(reader))
          .hasSize(2)
          .allMatch(count -> count > 4);
    }
  }

  @Test
  void aBondsLostConnectionIsOpenedAgain() throws IOException {
    try (Fabric fabric = new Fabric("mlx5,bond")) {
      fabric.outputs.write(0, 1, 100);
      Node server = fabric.node();
      Node reader = fabric.node("connectTimeout=1s");
      reader.fetch(server, blocks(0, 1, 0, 1)).overRdma();
      eventually(() -> assertThat(Internals.queuePairsOf(server)).hasSize(2));
      TestDevice.control("fault", "completion=GENERAL_ERR,count=1");
      assertThat(reader.fetch(server, blocks(0, 1, 0, 1)).failures()).hasSize(1);
      // Time enough for the failed one to go.
      await().during(Duration.ofMillis(500)).until(() -> reader.usage().connections() == 2);
      reader.fetch(server, blocks(0, 1, 0, 1)).overRdma();
    }
  }

  @Test
  void manasSmallCompletionQueuesDoNotLimitThePeers() throws IOException {
    try (Fabric fabric = new Fabric("mana")) {
      fabric.outputs.write(0, 1, 100);
      Node server = fabric.node("bufferPoolSize=48m");
      List<RawPeer> peers = new ArrayList<>();
      try {
        for (int i = 0; i < 300; i++) {
          peers.add(RawPeer.connect(server.endpoint()));
          assertThat(peers.get(i).locate(0, 0).isExposed()).isTrue();
        }
        assertThat(server.usage().connections()).isEqualTo(300);
        fabric.node().fetch(server, blocks(0, 1, 0, 1)).overRdma();
        server.fetch(fabric.node(), blocks(0, 1, 0, 1)).overRdma();
      } finally {
        peers.forEach(RawPeer::close);
      }
    }
  }

  @Test
  void erdmaPassesOverAnAddressOfIpv6() throws IOException {
    try (Fabric fabric = new Fabric("erdma")) {
      assertThat(fabric.node("interface=::1,127.0.0.1").endpoint().address().getHostAddress())
          .isEqualTo("127.0.0.1");
    }
  }

  /**
   * Each occasion in turn, until there are no more: every kind of transfer but a block's own bytes.
   */
  @ParameterizedTest
  @CsvSource({"mlx5, 32m", "mlx5, 0", "iwarp, 32m", "iwarp, 0"})
  void aFlippedBitInAnOffsetLengthOrAddressIsCaught(String profile, String budget)
      throws IOException {
    try (Fabric fabric = new Fabric(profile)) {
      // Equal neighbours, so that a wrong offset can give a block of the right length. A pushed one
      // is empty, so that its reply is all header.
      boolean isPushed = budget.equals("0");
      fabric.outputs.write(0, 1, 256, isPushed ? 0 : 256, 256, 256);
      Node server = fabric.node("maxPinnedMemory=" + budget);
      for (String fault : List.of("garble", "corrupt,max=255")) {
        int occasion = 0;
        for (int seed = 0; seed < 100; seed++) {
          TestDevice.control("heal");
          TestDevice.control(
              "fault", "%s,count=1,skip=%d,seed=%d".formatted(fault, occasion, seed));
          try (Node reader = new Node(fabric.outputs, fabric.outputs, "bufferPoolSize=1m")) {
            Transfer transfer = reader.fetch(server, blocks(0, 1, 1, 2));
            boolean isHandedBack = !transfer.failures().isEmpty();
            assertThat(transfer.wrongs()).isEmpty();
            if (TestDevice.status().get("rule.0") == 0) {
              break;
            }
            if (isHandedBack && fault.startsWith("corrupt")) {
              assertThat(transfer.failures()).containsValue(FallbackReason.VERIFY_MISMATCH);
            }
            // A READ of offsets also brings those of other outputs, which may flip unnoticed.
            occasion += isHandedBack ? 1 : 0;
          }
        }
        assertThat(occasion).as("kinds of transfer").isGreaterThanOrEqualTo(2);
      }
    }
  }
}
