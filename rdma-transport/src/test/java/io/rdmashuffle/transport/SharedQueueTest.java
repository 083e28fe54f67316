package io.rdmashuffle.transport;

import static io.rdmashuffle.testing.Fabric.eventually;
import static io.rdmashuffle.testing.MapOutputs.blocks;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.testing.Fabric;
import io.rdmashuffle.testing.Node;
import io.rdmashuffle.testing.TestDevice;
import io.rdmashuffle.testing.Transfer;
import io.rdmashuffle.transport.api.Counter;
import java.io.IOException;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class SharedQueueTest {
  private static final int READERS = 17;

  @Test
  @Tag("contract")
  void thereIsAReceiveForEveryMessageThatCanBeDue() throws IOException {
    try (Fabric fabric = new Fabric("mlx5")) {
      assertThat(receivesForABurst(fabric, 16384)).isBetween(READERS * 8, READERS * 8 + 63);
      if (TestDevice.isSimulated()) {
        assertThat(TestDevice.status().get("rnr_waits")).isZero();
      }
    }
  }

  @Test
  @Tag("contract")
  void pastItsBoundSendersWaitAndNothingIsLost() throws IOException {
    try (Fabric fabric = new Fabric("mlx5")) {
      assertThat(receivesForABurst(fabric, 70)).isEqualTo(70);
      if (TestDevice.isSimulated()) {
        assertThat(TestDevice.status().get("rnr_waits")).isPositive();
      }
    }
  }

  /** Has all readers ask while the server's loop is held up, and gives the size of its queue. */
  private static int receivesForABurst(Fabric fabric, int bound) {
    fabric.outputs.write(0, 1, 100);
    Node server = fabric.node("maxPinnedMemory=0", "recvQueueDepth=" + bound, "bufferPoolSize=4m");
    List<Node> readers =
        Stream.generate(() -> fabric.node("bufferPoolSize=3m")).limit(READERS).toList();
    readers.forEach(reader -> reader.fetch(server, blocks(0, 1, 0, 1)).overRdma());
    Runnable resume = Internals.pauseLoop(server);
    LongSupplier sent =
        () -> readers.stream().mapToLong(reader -> reader.count(Counter.CONTROL_MESSAGES)).sum();
    long before = sent.getAsLong();
    List<Transfer> transfers =
        readers.stream()
            .flatMap(
                reader -> Stream.generate(() -> reader.fetch(server, blocks(0, 1, 0, 1))).limit(7))
            .toList();
    try {
      eventually(() -> assertThat(sent.getAsLong() - before).isEqualTo(transfers.size()));
    } finally {
      resume.run();
    }
    transfers.forEach(Transfer::overRdma);
    return Internals.of(server, "connections.receives.registered", Integer.class);
  }
}
