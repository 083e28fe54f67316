package io.rdmashuffle.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.testing.Node;
import io.rdmashuffle.testing.TestDevice;
import io.rdmashuffle.transport.connection.Device;
import io.rdmashuffle.transport.connection.Mailbox;
import io.rdmashuffle.transport.verbs.DeviceLimits;
import io.rdmashuffle.transport.verbs.QueuePair;
import io.rdmashuffle.transport.verbs.QueuePairQuery;
import io.rdmashuffle.transport.verbs.SharedReceiveQueue;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.assertj.core.util.introspection.FieldSupport;

/** Reaches into a node, for what only its insides can show or cause. */
final class Internals {
  private Internals() {}

  /** Holds up its event loop, as a GC pause would, until the result is run. */
  static Runnable pauseLoop(Node node) {
    CompletableFuture<Void> paused = new CompletableFuture<>();
    CompletableFuture<Void> resume = new CompletableFuture<>();
    of(node, "mailbox", Mailbox.class)
        .offer(
            () -> {
              paused.complete(null);
              resume.join();
            });
    paused.join();
    return () -> resume.complete(null);
  }

  static List<Long> workRequestsByConnection(Node node) {
    Map<?, ?> byId = of(node, "connections.byId", Map.class);
    return byId.values().stream()
        .map(
            connection ->
                FieldSupport.extraction().fieldValue("postedCount", Long.class, connection))
        .toList();
  }

  static <T> T of(Node node, String path, Class<T> type) {
    return FieldSupport.extraction().fieldValue("incarnation." + path, type, node.transport);
  }

  static DeviceLimits limitsOf(Node node) {
    return of(node, "connections.device", Device.class).limits();
  }

  /** What the device says of the node's QPs. */
  static List<Map<String, Integer>> queuePairsOf(Node node) throws IOException {
    Map<?, ?> byId = of(node, "connections.byId", Map.class);
    SharedReceiveQueue shared = of(node, "connections.receives.shared", SharedReceiveQueue.class);
    List<Map<String, Integer>> all = new ArrayList<>();
    for (Object connection : byId.values()) {
      if (FieldSupport.extraction().fieldValue("open", Boolean.class, connection)) {
        QueuePairQuery.of(
                FieldSupport.extraction().fieldValue("queuePair", QueuePair.class, connection),
                shared)
            .ifPresent(all::add);
      }
    }
    if (TestDevice.CARD_ADDRESS.isEmpty()) {
      assertThat(all.isEmpty())
          .as("only MANA can't say")
          .isEqualTo(limitsOf(node).completions() == 2048);
    }
    return all;
  }
}
