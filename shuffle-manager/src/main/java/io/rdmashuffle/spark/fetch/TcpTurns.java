package io.rdmashuffle.spark.fetch;

import io.rdmashuffle.transport.Threads;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.function.BiConsumer;

/**
 * Runs what may block in Spark's TCP client, off the transport's threads. Calls for one host run in
 * turn, so that a dead host holds only one thread, however many executors it had.
 */
final class TcpTurns implements AutoCloseable {
  private final ExecutorService threads = Threads.pool("rdma-fallback", 8);
  private final Map<String, CompletableFuture<?>> lastByHost = new ConcurrentHashMap<>();

  /** If the step throws, every block of the call fails. */
  void run(FetchCall call, BiConsumer<WantedBlock, Throwable> onFailure, Runnable step) {
    CompletableFuture<?> done = new CompletableFuture<>();
    CompletableFuture<?> previous = lastByHost.put(call.host(), done);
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
                    lastByHost.remove(call.host(), done);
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
