package io.rdmashuffle.spark.fetch;

import io.rdmashuffle.transport.Threads;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.function.BiConsumer;

/**
 * Runs what may block in Spark's TCP client, off the transport's threads. Calls for one peer run in
 * turn, so that connecting to a dead one holds only one thread.
 */
final class TcpTurns implements AutoCloseable {
  private final ExecutorService threads = Threads.pool("rdma-fallback", 8);
  private final Map<String, CompletableFuture<?>> lastByPeer = new ConcurrentHashMap<>();

  /** If the step throws, every block of the call fails. */
  void run(BlockCall call, BiConsumer<WantedBlock, Throwable> onFailure, Runnable step) {
    CompletableFuture<?> done = new CompletableFuture<>();
    CompletableFuture<?> previous = lastByPeer.put(call.executorId(), done);
    var unused =
        (previous == null ? CompletableFuture.completedFuture(null) : previous)
            .thenRunAsync(
                () -> {
                  try {
                    step.run();
                  } catch (RuntimeException | Error e) {
                    // On the task's thread this would have failed the task. Here it must not leave
                    // it waiting.
                    call.blocks().forEach(block -> onFailure.accept(block, e));
                  } finally {
                    lastByPeer.remove(call.executorId(), done);
                    done.complete(null);
                  }
                },
                threads);
  }

  @Override
  public void close() {
    threads.shutdown();
  }
}
