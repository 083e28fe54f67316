package io.rdmashuffle.spark.report;

import io.rdmashuffle.spark.compat.DriverRpc;
import io.rdmashuffle.spark.compat.PerTask;
import io.rdmashuffle.spark.compat.TaskMail;
import io.rdmashuffle.transport.api.Incidents;
import java.io.IOException;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;

/** Keeps each of an executor's tasks' counts, and sends them with its result. For any thread. */
public final class RunningTasks {
  private final RdmaMetrics metrics;
  private final Incidents incidents;
  private final TaskMail.@Nullable Outbox outbox;
  private final PerTask<TaskCounts> byTask = new PerTask<>(this::send);

  /** Waits for the driver. */
  public RunningTasks(DriverRpc driver, RdmaMetrics metrics, Incidents incidents) {
    this.metrics = metrics;
    this.incidents = incidents;
    outbox = outboxTo(driver);
  }

  private static TaskMail.@Nullable Outbox outboxTo(DriverRpc driver) {
    try {
      return new TaskMail.Outbox(driver.ask(new byte[] {TaskMail.ASK_ADDRESS}));
    } catch (IOException e) {
      // A driver of release 0.1.0 adds up the executors' reports instead.
      return null;
    }
  }

  /** Spark calls completion listeners last first, so call this before adding any that count. */
  public TaskCounts countsOf(@Nullable TaskContext task) {
    return byTask.of(task, () -> new TaskCounts(metrics));
  }

  private void send(TaskContext task, TaskCounts counts) {
    try {
      if (outbox != null) {
        outbox.send(task, counts.encode());
      }
    } catch (IOException | RuntimeException e) {
      // Passed on, it would fail the task.
      incidents.report("Can't tell the driver a task's counts, so they show as uncounted", e);
    }
  }
}
