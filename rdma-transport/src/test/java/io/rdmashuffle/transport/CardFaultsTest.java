package io.rdmashuffle.transport;

import static io.rdmashuffle.testing.Fabric.eventually;
import static io.rdmashuffle.testing.MapOutputs.blocks;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.testing.Fabric;
import io.rdmashuffle.testing.Node;
import io.rdmashuffle.testing.TestDevice;
import io.rdmashuffle.testing.Transfer;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.verbs.Mapping;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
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
      Stream.generate(() -> reader.fetch(server, blocks(0, 4, 0, 1)))
          .limit(4)
          .toList()
          .forEach(Transfer::overRdma);
      assertThat(reader.usage().connections()).isEqualTo(2);
      assertThat(Internals.workRequestsByConnection(reader))
          .hasSize(2)
          .allMatch(count -> count > 4);
    }
  }
}
