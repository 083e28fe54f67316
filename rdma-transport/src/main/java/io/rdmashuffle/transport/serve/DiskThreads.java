package io.rdmashuffle.transport.serve;

import io.rdmashuffle.transport.api.Incidents;
import io.rdmashuffle.transport.api.Settings;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Runs what touches files, and knows when a stalled disk has taken every thread. For any thread.
 */
final class DiskThreads implements Executor {
  private final Executor pool;
  private final int size;
  private final long patienceNanos;
  private final Incidents incidents;
  private final AtomicInteger running = new AtomicInteger();
  private volatile long lastStart;

  DiskThreads(Executor pool, Settings settings, Incidents incidents) {
    this.pool = pool;
    this.size = settings.ioThreads();
    this.patienceNanos = settings.readTimeout().toNanos();
    this.incidents = incidents;
  }

  @Override
  public void execute(Runnable task) {
    pool.execute(
        () -> {
          lastStart = System.nanoTime();
          running.incrementAndGet();
          incidents.guard("Can't register or release map output", task).run();
          running.decrementAndGet();
        });
  }

  /** Costs the caller one wake-up however many there are: the first thread wakes the others. */
  void executeAll(List<Runnable> tasks) {
    execute(
        () -> {
          tasks.subList(1, tasks.size()).forEach(this::execute);
          tasks.get(0).run();
        });
  }

  /** Whether each has been at one task for longer than a reader would wait. */
  boolean areAllStuck() {
    return running.get() >= size && System.nanoTime() - lastStart > patienceNanos;
  }
}
