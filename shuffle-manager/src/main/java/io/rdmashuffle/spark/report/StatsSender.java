package io.rdmashuffle.spark.report;

import io.rdmashuffle.spark.messages.Message;
import io.rdmashuffle.spark.messages.Recipient;
import io.rdmashuffle.transport.Threads;
import io.rdmashuffle.transport.api.Backoff;
import java.io.IOException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sends an executor's figures to the driver soon after they change, as seldom as the driver asks.
 */
public final class StatsSender implements AutoCloseable {
  private final Recipient driver;
  private final Supplier<Message.Report> stats;
  private final ScheduledThreadPoolExecutor thread =
      new ScheduledThreadPoolExecutor(
          1, Threads.named("rdma-report"), new ThreadPoolExecutor.DiscardPolicy());
  private final Backoff failures = new Backoff(500, TimeUnit.MINUTES.toMillis(5));
  private final AtomicBoolean due = new AtomicBoolean(true);
  private Message.@Nullable Report sent;

  public StatsSender(Recipient driver, Supplier<Message.Report> stats) {
    this.driver = driver;
    this.stats = stats;
    thread.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
  }

  /**
   * Sends the first report. Nothing is sent before, so that an executor that is starting RDMA never
   * shows as one without it.
   */
  public void begin() {
    thread.execute(this::report);
  }

  /** The figures may have changed, or be about to. */
  public void nudge() {
    if (due.compareAndSet(false, true)) {
      thread.execute(this::report);
    }
  }

  /** Goes on until a look finds nothing new, so an idle executor sends nothing. */
  private void report() {
    Message.Report latest = stats.get();
    try {
      if (!latest.equals(sent)) {
        long pauseMillis = ((Message.Pause) driver.ask(latest)).millis();
        failures.reset();
        sent = latest;
        var unused = thread.schedule(this::report, pauseMillis, TimeUnit.MILLISECONDS);
        return;
      }
    } catch (IOException e) {
      // Unless the application is ending, the driver must still hear of this executor.
      var unused = thread.schedule(this::report, failures.fail(0, 0), TimeUnit.MILLISECONDS);
      return;
    }
    due.set(false);
    if (!stats.get().equals(sent)) {
      nudge();
    }
  }

  @Override
  public void close() {
    thread.shutdown();
  }
}
