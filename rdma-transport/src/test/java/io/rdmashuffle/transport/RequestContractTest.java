package io.rdmashuffle.transport;

import static io.rdmashuffle.testing.Fabric.eventually;
import static io.rdmashuffle.testing.MapOutputs.blocks;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.testing.Fabric;
import io.rdmashuffle.testing.Node;
import io.rdmashuffle.testing.TestDevice;
import io.rdmashuffle.testing.Transfer;
import io.rdmashuffle.transport.api.BlockRequest;
import io.rdmashuffle.transport.api.Chunk;
import io.rdmashuffle.transport.api.Counter;
import io.rdmashuffle.transport.api.FallbackReason;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What befalls one request leaves the others on its connection alone. */
class RequestContractTest extends Contract {
  private static final int BIG_BLOCK_BYTES = 700_000;

  /** Holds a transfer's receiver at its second chunk, so that it is half way through a block. */
  private static final class Gate implements Consumer<Chunk> {
    final CompletableFuture<Void> reached = new CompletableFuture<>();
    final CompletableFuture<Void> open = new CompletableFuture<>();
    private int chunks;

    @Override
    public void accept(Chunk chunk) {
      if (++chunks == 2) {
        reached.complete(null);
        assertThat(open).succeedsWithin(Fabric.PATIENCE);
      }
    }
  }

  @Test
  void aRequestOnAStalledDiskEndsAtItsOwnDeadlineHoweverBusyTheConnectionIs() {
    outputs.write(0, 1, 1000);
    outputs.write(1, 1, 1000);
    CompletableFuture<Void> diskRecovers = new CompletableFuture<>();
    Node server =
        fabric.node(
            (shuffleId, mapId) -> {
              if (shuffleId == 0) {
                diskRecovers.join();
              }
              return outputs.find(shuffleId, mapId);
            },
            "maxPinnedMemory=0");
    Node reader =
        node("lease=50ms", TestDevice.isSimulated() ? "readTimeout=1s" : "readTimeout=4s");
    try {
      Transfer stalled = reader.fetch(server, blocks(0, 1, 0, 1));
      reader.fetch(server, blocks(1, 1, 0, 1)).overRdma();
      // On a bond it has a connection to itself, and that times out.
      String cause = reader.usage().connections() == 1 ? "stalled disk" : "no progress";
      List<Transfer> others = new ArrayList<>();
      eventually(
          () -> {
            others.add(reader.fetch(server, blocks(1, 1, 0, 1)));
            assertThat(stalled.isDone()).isTrue();
          });
      others.add(reader.fetch(server, blocks(1, 1, 0, 1)));

      assertThat(stalled.failures()).isEqualTo(Map.of(0, FallbackReason.TIMEOUT));
      others.forEach(Transfer::overRdma);
      eventually(
          () ->
              assertThat(reader.faults)
                  .singleElement()
                  .asString()
                  .contains(cause, "test.readTimeout"));
    } finally {
      diskRecovers.complete(null);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"maxPinnedMemory=2m", "maxPinnedMemory=0"})
  void aCancelledRequestAsksForNoMore(String budget) {
    outputs.write(0, 2, BIG_BLOCK_BYTES);
    Node server = node(budget);
    Node reader = node();
    Gate gate = new Gate();
    Transfer transfer = reader.fetch(server.endpoint(), blocks(0, 2, 0, 1), gate);
    assertThat(gate.reached).succeedsWithin(Fabric.PATIENCE);

    transfer.cancel();
    gate.open.complete(null);

    assertThat(transfer.wasCancelled()).isTrue();
    eventually(() -> assertThat(reader.usage().buffersInUse()).isZero());
    long cancelledCost = reader.count(Counter.WORK_REQUESTS);
    reader.fetch(server, blocks(0, 2, 0, 1)).overRdma();
    assertThat(cancelledCost).isLessThan((reader.count(Counter.WORK_REQUESTS) - cancelledCost) / 2);
  }

  @ParameterizedTest(name = "the other is pushed: {0}")
  @ValueSource(booleans = {false, true})
  void aReadOfReleasedMemoryCostsNoOtherRequestItsPath(boolean pushed) {
    outputs.write(0, 1, 5000);
    outputs.write(1, 2, 100, BIG_BLOCK_BYTES);
    Node server = node(pushed ? "maxPinnedMemory=256k" : "maxPinnedMemory=2m");
    Node reader = node();
    reader.fetch(server, blocks(0, 1, 0, 1)).overRdma();
    Gate gate = new Gate();
    Transfer other =
        reader.fetch(
            server.endpoint(),
            new BlockRequest(1, new long[] {0, 0, 1}, new int[] {0, 1, 1}, new int[] {1, 2, 2}),
            gate);
    assertThat(gate.reached).succeedsWithin(Fabric.PATIENCE);
    // On a bond the next request takes an idle connection, which knows no address yet.
    int reconnections = reader.usage().connections() == 1 ? 1 : 0;

    outputs.delete(0);
    server.transport.remove(0);
    Transfer stale = reader.fetch(server, blocks(0, 1, 0, 1));
    eventually(() -> assertThat(stale.isDone()).isTrue());
    gate.open.complete(null);

    other.overRdma();
    assertThat(pushed ? other.pushedBytes() : other.readBytes())
        .isEqualTo(100 + 2 * BIG_BLOCK_BYTES);
    assertThat(stale.failures()).isEqualTo(Map.of(0, FallbackReason.NOT_SERVED));
    assertThat(reader.count(Counter.RECONNECTIONS)).isEqualTo(reconnections);
    assertThat(reader.faults).isEmpty();
    assertThat(server.warnings).isEmpty();
  }
}
