package io.rdmashuffle.transport;

import static io.rdmashuffle.testing.Fabric.eventually;
import static io.rdmashuffle.testing.MapOutputs.blocks;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rdmashuffle.testing.Commands;
import io.rdmashuffle.testing.Fabric;
import io.rdmashuffle.testing.Node;
import io.rdmashuffle.testing.Processes;
import io.rdmashuffle.testing.TestDevice;
import io.rdmashuffle.testing.Transfer;
import io.rdmashuffle.transport.api.Counter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class PinningContractTest extends Contract {
  private static final long PID = ProcessHandle.current().pid();

  @Test
  void aShuffleTwentyTimesTheBudgetStaysOnRdmaAndWithinIt() {
    outputs.write(0, 40, 65_000, 65_000);
    Node server = node("maxPinnedMemory=256k", "bufferPoolSize=1m");
    Node reader = node("bufferPoolSize=1m");
    LongStream.range(0, 40).forEach(mapId -> server.transport.expose(0, mapId));

    Transfer transfer = reader.fetch(server, blocks(0, 40, 0, 2)).overRdma();

    assertThat(transfer.readBytes()).isPositive();
    assertThat(transfer.pushedBytes()).isPositive();
    assertThat(server.usage().pinnedBytes()).isBetween(130_000L, 256L << 10);
    long withOutput = TestDevice.pinnedBytes(PID);
    server.transport.remove(0);
    assertThat(withOutput - TestDevice.pinnedBytes(PID)).isBetween(130_000L, 256L << 10);
  }

  @Test
  void theBudgetIsChargedWhatTheDeviceIsInThisMachinesPages() {
    outputs.write(0, 1, 1);
    Node server = node();
    long before = TestDevice.pinnedBytes(PID);
    server.transport.expose(0, 0);
    long fileAndTable = 2 * Long.parseLong(Commands.run("getconf", "PAGESIZE").strip());
    eventually(
        () ->
            assertThat(List.of(server.usage().pinnedBytes(), TestDevice.pinnedBytes(PID) - before))
                .containsOnly(fileAndTable));
  }

  @Test
  void removingAShuffleFreesItsPinsAndItsDiskSpace() {
    outputs.write(0, 10, 100_000);
    Node server = node("maxPinnedMemory=512k");
    node().fetch(server, blocks(0, 10, 0, 1)).overRdma();
    assertThat(Processes.heldFiles(PID, "shuffle_0_")).isNotEmpty();

    outputs.delete(0);
    server.transport.remove(0);

    assertThat(server.usage().pinnedBytes()).isZero();
    assertThat(Processes.heldFiles(PID, "shuffle_0_")).isEmpty();
  }

  @Test
  void aRegistrationThatFinishesAfterTheRemovalIsUndone() {
    outputs.write(0, 1, 100_000);
    CompletableFuture<Void> started = new CompletableFuture<>();
    CompletableFuture<Void> removed = new CompletableFuture<>();
    Node server =
        fabric.node(
            (shuffleId, mapId) -> {
              started.complete(null);
              removed.join();
              return outputs.find(shuffleId, mapId);
            },
            "ioThreads=1");
    server.transport.expose(0, 0);
    started.join();
    server.transport.remove(0);
    removed.complete(null);

    // The one I/O thread answers this only after that registration.
    assertThat(node().fetch(server, blocks(1, 1, 0, 1)).failures()).hasSize(1);
    assertThat(server.usage().pinnedBytes()).isZero();
  }

  @Test
  void aFinishedShuffleGivesWayAtOnceAndCanStillBeReadAgain() {
    outputs.write(0, 2, 100_000);
    outputs.write(1, 2, 100_000);
    Node server = node("maxPinnedMemory=256k");
    Node reader = node();
    Function<Integer, Long> bytesRead =
        shuffleId -> reader.fetch(server, blocks(shuffleId, 2, 0, 1)).overRdma().readBytes();
    assertThat(bytesRead.apply(0)).isEqualTo(200_000);
    assertThat(server.transport.pinAdvice()).isEmpty();
    assertThat(bytesRead.apply(1)).isZero();
    assertThat(server.usage().shortfallBytes()).isBetween(400_000L - (256 << 10), 256L << 10);
    assertThat(server.transport.pinAdvice()).startsWith("Set test.maxPinnedMemory=1m.");

    for (int finished : List.of(0, 1)) {
      List.of(server, reader).forEach(node -> node.transport.finish(finished));
      assertThat(bytesRead.apply(1 - finished)).isEqualTo(200_000);
    }
    assertThat(server.count(Counter.EVICTIONS)).isEqualTo(2);
  }

  @Test
  void aReaderThatMissedTheNewsOfAFinishGetsTheRightBytes() {
    outputs.write(0, 2, 100_000);
    outputs.write(1, 2, 100_000);
    Node server = node("maxPinnedMemory=256k");
    Node reader = node();
    reader.fetch(server, blocks(0, 2, 0, 1)).overRdma();
    server.transport.finish(0);
    assertThat(node().fetch(server, blocks(1, 2, 0, 1)).overRdma().readBytes()).isEqualTo(200_000);

    assertThat(reader.fetch(server, blocks(0, 2, 0, 1)).overRdma().pushedBytes())
        .isEqualTo(200_000);
  }

  @Test
  void aBusyShuffleKeepsItsPinsAndAnIdleOneMakesRoomAndComesBackOnDemand() {
    outputs.write(0, 2, 100_000);
    outputs.write(1, 2, 100_000);
    Duration lease = Duration.ofMillis(TestDevice.isSimulated() ? 300 : 1000);
    Node server = node("maxPinnedMemory=256k", "lease=" + lease.toMillis() + "ms");
    Node reader = node("lease=" + lease.toMillis() + "ms");
    Function<Integer, Long> bytesRead =
        shuffleId -> reader.fetch(server, blocks(shuffleId, 2, 0, 1)).overRdma().readBytes();

    // The server sees none of these READs, only the renewals.
    await()
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(20))
        .during(lease.multipliedBy(4))
        .atMost(Fabric.PATIENCE)
        .untilAsserted(
            () -> {
              assertThat(bytesRead.apply(0)).isEqualTo(200_000);
              assertThat(bytesRead.apply(1)).isZero();
            });
    assertThat(server.count(Counter.EVICTIONS)).isZero();

    eventually(() -> assertThat(bytesRead.apply(1)).isEqualTo(200_000));
    eventually(() -> assertThat(bytesRead.apply(0)).isEqualTo(200_000));
    assertThat(server.count(Counter.EVICTIONS)).isEqualTo(2);
  }
}
