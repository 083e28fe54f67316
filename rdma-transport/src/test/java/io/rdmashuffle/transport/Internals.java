package io.rdmashuffle.transport;

import io.rdmashuffle.testing.Node;
import io.rdmashuffle.transport.connection.Device;
import io.rdmashuffle.transport.connection.Mailbox;
import io.rdmashuffle.transport.verbs.DeviceLimits;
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
}
