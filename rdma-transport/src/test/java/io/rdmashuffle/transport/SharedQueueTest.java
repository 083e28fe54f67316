package io.rdmashuffle.transport;

import static io.rdmashuffle.testing.Fabric.eventually;
import static io.rdmashuffle.testing.MapOutputs.blocks;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.testing.Fabric;
import io.rdmashuffle.testing.Node;
import io.rdmashuffle.testing.TestDevice;
import io.rdmashuffle.testing.Transfer;
import io.rdmashuffle.transport.api.Counter;
import io.rdmashuffle.transport.connection.Mailbox;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class SharedQueueTest {
  private static final int READERS = 17;

  /**
   * Requests per reader, for each burst. A queue's limit is half its size. The first burst takes a
   * queue of 64 below that, but not one of 128, however late its messages come. The others do.
   */
  private static final List<Integer> BURSTS = List.of(3, 7, 7);

  @Test
  @Tag("contract")
  void theQueueGrowsOnEachLimitEventUpToItsBound() throws IOException {
    try (Fabric fabric = new Fabric("default")) {
      assertSizesAfterBursts(fabric, 128, 200, 200);
    }
  }

  @Test
  @Tag("simulated")
  void withoutTheEventSendersWaitAndNothingIsLost() throws IOException {
    try (Fabric fabric = new Fabric("no-srq-event")) {
      assertSizesAfterBursts(fabric, 64, 64, 64);
      assertThat(TestDevice.status().get("rnr_waits")).isPositive();
    }
  }

  /** Three times, has all readers ask while the server's loop is held up, as by a GC pause. */
  private static void assertSizesAfterBursts(Fabric fabric, int... sizes) {
    fabric.outputs.write(0, 1, 100);
    Node server = fabric.node("maxPinnedMemory=0", "recvQueueDepth=200", "bufferPoolSize=4m");
    List<Node> readers =
        Stream.generate(() -> fabric.node("bufferPoolSize=3m")).limit(READERS).toList();
    readers.forEach(reader -> reader.fetch(server, blocks(0, 1, 0, 1)).overRdma());
    for (int burst = 0; burst < sizes.length; burst++) {
      int requests = BURSTS.get(burst);
      int size = sizes[burst];
      CompletableFuture<Void> paused = new CompletableFuture<>();
      CompletableFuture<Void> resume = new CompletableFuture<>();
      Internals.of(server, "mailbox", Mailbox.class)
          .offer(
              () -> {
                paused.complete(null);
                resume.join();
              });
      paused.join();
      LongSupplier sent =
          () -> readers.stream().mapToLong(reader -> reader.count(Counter.CONTROL_MESSAGES)).sum();
      long before = sent.getAsLong();
      List<Transfer> transfers =
          readers.stream()
              .flatMap(
                  reader ->
                      Stream.generate(() -> reader.fetch(server, blocks(0, 1, 0, 1)))
                          .limit(requests))
              .toList();
      try {
        eventually(() -> assertThat(sent.getAsLong() - before).isEqualTo(transfers.size()));
      } finally {
        resume.complete(null);
      }
      transfers.forEach(Transfer::overRdma);
      // The loop may take the event after it has answered.
      eventually(
          () ->
              assertThat(Internals.of(server, "connections.receives.registered", Integer.class))
                  .isEqualTo(size));
    }
  }
}
