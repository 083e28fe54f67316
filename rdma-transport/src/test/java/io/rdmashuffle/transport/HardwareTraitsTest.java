package io.rdmashuffle.transport;

import static io.rdmashuffle.testing.Fabric.eventually;
import static io.rdmashuffle.testing.MapOutputs.blocks;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rdmashuffle.testing.Fabric;
import io.rdmashuffle.testing.Node;
import io.rdmashuffle.testing.TestDevice;
import io.rdmashuffle.testing.Transfer;
import io.rdmashuffle.transport.api.BlockRequest;
import io.rdmashuffle.transport.api.Counter;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Host;
import io.rdmashuffle.transport.api.Status;
import io.rdmashuffle.transport.memory.PinBudget;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What only some hardware does, or only a fast device has time for. */
@Tag("simulated")
class HardwareTraitsTest {
  @Test
  void releaseRacedAgainstReadNeverYieldsAnotherFilesBytes() throws IOException {
    assertThat(wrongBlocksInRace(false)).isEmpty();
  }

  /** Shows that the test above can fail, and that it is the fresh addresses that make it pass. */
  @Test
  void theSameRaceDoesYieldThemIfAddressesAreReused() throws IOException {
    assertThat(wrongBlocksInRace(true)).isNotEmpty();
  }

  private static List<String> wrongBlocksInRace(boolean reuseAddresses) throws IOException {
    List<String> wrongs = new ArrayList<>();
    try (Fabric fabric = new Fabric("mlx5");
        Node reader = new Node(fabric.outputs, fabric.outputs, "connectTimeout=200ms");
        Node warmer = new Node(fabric.outputs, fabric.outputs)) {
      Node server = fabric.node("connectTimeout=200ms");
      AtomicLong nextAddress =
          Internals.of(
              server, "server.shuffles.exposer.domain.nextRemoteAddress", AtomicLong.class);
      long firstAddress = nextAddress.get();
      for (int round = 0; round < 30; round++) {
        int victim = round * 3;
        IntStream.range(victim, victim + 3)
            .forEach(shuffleId -> fabric.outputs.write(shuffleId, 1, 300_000));
        BlockRequest stale = blocks(victim, 1, 0, 1);
        eventually(() -> reader.fetch(server, stale).overRdma());
        List<Transfer> racing = new ArrayList<>();
        // Twice, since freed keys come back in reverse order.
        for (int shuffleId = victim; shuffleId < victim + 2; shuffleId++) {
          if (round % 2 == 0) {
            IntStream.range(0, 4).forEach(i -> racing.add(reader.fetch(server, stale)));
          }
          fabric.outputs.delete(shuffleId);
          server.transport.remove(shuffleId);
          nextAddress.updateAndGet(fresh -> reuseAddresses ? firstAddress : fresh);
          warmer.fetch(server, blocks(shuffleId + 1, 1, 0, 1)).overRdma();
        }
        racing.add(reader.fetch(server, stale));
        racing.forEach(transfer -> wrongs.addAll(transfer.wrongs()));
        server.transport.remove(victim + 2);
        nextAddress.updateAndGet(fresh -> reuseAddresses ? firstAddress : fresh);
      }
    }
    return wrongs;
  }

  @Test
  void aDeadFabricCostsOneTimeoutNotOneForEachPeer() throws IOException {
    try (Fabric fabric = new Fabric("default")) {
      fabric.outputs.write(0, 1, 100);
      List<Node> servers = Stream.generate(fabric::node).limit(6).toList();
      Node reader = fabric.node("readTimeout=1s", "connectTimeout=1s");
      servers.subList(0, 3).forEach(server -> reader.fetch(server, blocks(0, 1, 0, 1)).overRdma());

      TestDevice.control("fault", "blackhole");
      List<FallbackReason> reasons =
          servers.stream()
              .map(server -> reader.fetch(server, blocks(0, 1, 0, 1)).failures().get(0))
              .toList();

      assertThat(reasons).startsWith(FallbackReason.TIMEOUT);
      assertThat(reasons.subList(1, 6)).containsOnly(FallbackReason.BREAKER_OPEN);
      eventually(
          () ->
              assertThat(reader.faults)
                  .singleElement()
                  .asString()
                  .contains("1000 ms", "test.readTimeout"));
      TestDevice.control("heal");
      servers.forEach(
          server -> eventually(() -> reader.fetch(server, blocks(0, 1, 0, 1)).overRdma()));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ADDR_ERROR",
        "ROUTE_ERROR",
        "CONNECT_ERROR",
        "UNREACHABLE",
        "REJECTED",
        "DISCONNECTED"
      })
  void everyCmErrorEndsTheAttemptAtOnce(String event) throws IOException {
    try (Fabric fabric = new Fabric("default")) {
      fabric.outputs.write(0, 1, 100);
      TestDevice.control("fault", "cm=" + event + (event.equals("REJECTED") ? "" : ",count=1"));
      assertThat(fabric.node().fetch(fabric.node(), blocks(0, 1, 0, 1)).failures())
          .hasSize(1)
          .doesNotContainValue(FallbackReason.TIMEOUT);
    }
  }

  @Test
  void aReaderOfManyPeersConnectsToOnlyAFewAtATime() throws IOException {
    try (Fabric fabric = new Fabric("default")) {
      fabric.outputs.write(0, 1, 100);
      List<Node> servers =
          Stream.generate(() -> fabric.node("bufferPoolSize=1m")).limit(40).toList();
      Node reader = fabric.node();
      TestDevice.control("fault", "blackhole");
      List<Transfer> transfers =
          servers.stream().map(server -> reader.fetch(server, blocks(0, 1, 0, 1))).toList();
      await().during(Duration.ofMillis(200)).until(() -> reader.usage().connections() == 32);
      TestDevice.control("heal");
      transfers.forEach(Transfer::overRdma);
    }
  }

  @Test
  void aPeerThatKeepsFailingIsTriedLessAndLessOften() throws IOException {
    try (Fabric fabric = new Fabric("default")) {
      Node server = fabric.node("secret=other");
      Node reader = fabric.node("connectTimeout=200ms");
      // A hundred ticks, and as many requests.
      await()
          .pollInterval(Duration.ofMillis(20))
          .during(Duration.ofSeconds(2))
          .until(() -> reader.fetch(server, blocks(0, 1, 0, 1)).failures().size() == 1);
      assertThat(server.count(Counter.REFUSED_SECRET)).isBetween(2L, 10L);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "mlx5, '', true",
    "default, '', false",
    "mlx5, 'call=ibv_reg_mr_iova2,errno=EINVAL,count=1', false"
  })
  void onDemandPagingPinsNoFileAndFallsBackToPinning(String profile, String fault, boolean paged)
      throws IOException {
    try (Fabric fabric = new Fabric(profile)) {
      fabric.outputs.write(0, 1, 1_000_000);
      Node server = fabric.node("useOdp=true", "maxPinnedMemory=" + (paged ? "64k" : "2m"));
      Node reader = fabric.node();
      if (!fault.isEmpty()) {
        TestDevice.control("fault", fault);
      }
      assertThat(reader.fetch(server, blocks(0, 1, 0, 1)).overRdma().readBytes())
          .isEqualTo(1_000_000);
      assertThat(TestDevice.status().get("odp_bytes") > 0).isEqualTo(paged);
      assertThat(TestDevice.status().get("prefetches") > 0).isEqualTo(paged);
    }
  }

  @Test
  void inAContainerOnDemandPagingMapsNoMoreThanItHolds() throws IOException {
    try (Fabric fabric = new Fabric("mlx5")) {
      fabric.outputs.write(0, 8, 1_000_000);
      Node server = fabric.node("useOdp=true", "maxPinnedMemory=1g", "containerRoom=5m");

      Transfer transfer = fabric.node().fetch(server, blocks(0, 8, 0, 1)).overRdma();

      assertThat(TestDevice.status().get("odp_bytes")).isBetween(3_000_000L, 3L << 20);
      assertThat(transfer.pushedBytes()).isEqualTo(5_000_000);
    }
  }

  @Test
  void onceADiskHasTakenEveryThreadPinnedOutputIsStillReadAndTheRestIsHandedBackAtOnce()
      throws IOException {
    try (Fabric fabric = new Fabric("default")) {
      fabric.outputs.write(0, 1, 100);
      CompletableFuture<Void> diskRecovers = new CompletableFuture<>();
      Node server =
          fabric.node(
              (shuffleId, mapId) -> {
                if (shuffleId == 1) {
                  diskRecovers.join();
                }
                return fabric.outputs.find(shuffleId, mapId);
              },
              "ioThreads=1",
              "readTimeout=300ms");
      try {
        server.transport.expose(0, 0);
        assertThat(fabric.node("readTimeout=500ms").fetch(server, blocks(1, 1, 0, 1)).failures())
            .containsValue(FallbackReason.TIMEOUT);

        Node reader = fabric.node();
        assertThat(reader.fetch(server, blocks(0, 1, 0, 1)).overRdma().readBytes()).isEqualTo(100);
        assertThat(reader.fetch(server, blocks(1, 1, 0, 1)).failures())
            .containsValue(FallbackReason.NOT_SERVED);
        eventually(
            () ->
                assertThat(server.warnings)
                    .singleElement()
                    .asString()
                    .contains("waiting for a disk"));
      } finally {
        diskRecovers.complete(null);
      }
    }
  }

  @Test
  void aReceiverThatIsSlowerThanTheTimeoutIsNotOverdue() throws IOException {
    try (Fabric fabric = new Fabric("default")) {
      fabric.outputs.write(0, 1, 1_000_000);
      AtomicBoolean first = new AtomicBoolean(true);
      fabric
          .node("readTimeout=500ms")
          .fetch(
              fabric.node().endpoint(),
              blocks(0, 1, 0, 1),
              chunk -> LockSupport.parkNanos(first.getAndSet(false) ? 1_000_000_000 : 0))
          .overRdma();
    }
  }

  @Test
  void runningOutOfLockedMemoryShrinksTheBudgetAndFailsNothing() throws IOException {
    try (Fabric fabric = new Fabric("memlock=6m")) {
      fabric.outputs.write(0, 12, 500_000);
      Node server = fabric.node("maxPinnedMemory=1g");
      Transfer transfer = fabric.node().fetch(server, blocks(0, 12, 0, 1)).overRdma();
      assertThat(transfer.readBytes()).isPositive();
      assertThat(transfer.pushedBytes()).isPositive();
      assertThat(Internals.of(server, "budget", PinBudget.Share.class).limitBytes())
          .isEqualTo(server.usage().pinnedBytes());
    }
  }

  @Test
  void aMemlockLimitTooLowForThePoolNamesTheFix() throws IOException {
    try (Fabric fabric = new Fabric("memlock=64k")) {
      assertThat(fabric.node().transport.status())
          .isInstanceOfSatisfying(
              Status.Down.class,
              down -> {
                assertThat(down.reason()).isEqualTo(FallbackReason.MEMLOCK);
                assertThat(down.explanation())
                    .contains("can't pin 2 MiB", "LimitMEMLOCK=infinity", "test.bufferPoolSize");
              });
    }
  }

  @Test
  void aServiceThatCannotPinAnApplicationsPartOfThePoolNamesTheCallThatFailed() throws IOException {
    List<String> log = new ArrayList<>();
    Host host = new Host(InetAddress.getLoopbackAddress(), 32 << 20, 8);
    Fabric fabric = new Fabric("memlock=64k");
    try (fabric) {
      RdmaService.start(
              Node.policy("bufferPoolSize=4m"),
              host,
              log::add,
              (warning, cause) -> log.add(warning))
          .close();
    }
    assertThat(log).singleElement().asString().contains("can't pin 1 MiB, ibv_reg_mr");
  }

  @Test
  void peersOnDifferentIpVersionsReachEachOther() throws IOException {
    try (Fabric fabric = new Fabric("default")) {
      fabric.outputs.write(0, 1, 100);
      Node v4 = fabric.node("interface=127.0.0.0/8");
      Node v6 = fabric.node("interface=::1");
      v4.fetch(v6, blocks(0, 1, 0, 1)).overRdma();
      v6.fetch(v4, blocks(0, 1, 0, 1)).overRdma();
    }
  }

  @Test
  void aDriverThatIgnoresTheRemoteAddressFailsSafely() throws IOException {
    try (Fabric fabric = new Fabric("ignores-iova")) {
      fabric.outputs.write(0, 1, 100);
      assertThat(fabric.node().fetch(fabric.node(), blocks(0, 1, 0, 1)).failures()).hasSize(1);
      fabric.node().fetch(fabric.node("maxPinnedMemory=0"), blocks(0, 1, 0, 1)).overRdma();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFileOverFourGibibytesAndABlockOverTwoWork(boolean pushed) throws IOException {
    try (Fabric fabric = new Fabric("mlx5")) {
      long block = (2L << 30) + 20_000_000;
      fabric.outputs.write(0, 1, 2L << 30, block, 20_000_000);
      // Paged on demand, so that the memlock limit of whoever runs this does not matter.
      Node server = fabric.node(pushed ? "maxPinnedMemory=0" : "useOdp=true");
      Node reader = fabric.node("bufferPoolSize=4m");
      Transfer transfer =
          reader
              .fetch(server, new BlockRequest(0, new long[2], new int[] {1, 2}, new int[] {2, 3}))
              .overRdma();
      assertThat(pushed ? transfer.pushedBytes() : transfer.readBytes())
          .isEqualTo(block + 20_000_000);
    }
  }
}
