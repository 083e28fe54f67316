package io.rdmashuffle.spark.report;

import io.rdmashuffle.spark.compat.PerTask;
import io.rdmashuffle.spark.compat.TaskMail;
import io.rdmashuffle.transport.api.Incidents;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;

/** Keeps each of an executor's tasks' counts, and sends them with its result. For any thread. */
public final class RunningTasks {
  private final RdmaMetrics metrics;
  private final Incidents incidents;
  private final PerTask<TaskCounts> byTask = new PerTask<>(this::send);

  public RunningTasks(RdmaMetrics metrics, Incidents incidents) {
    this.metrics = metrics;
    this.incidents = incidents;
  }

  /** Spark calls completion listeners last first, so call this before adding any that count. */
  public TaskCounts countsOf(@Nullable TaskContext task) {
    return byTask.of(task, () -> new TaskCounts(metrics));
  }

  private void send(TaskContext task, TaskCounts counts) {
    try {
      TaskMail.send(task, counts.encode());
    } catch (RuntimeException e) {
      // Passed on, it would fail the task.
      incidents.report("Can't tell the driver a task's counts, so they show as uncounted", e);
    }
  }
}
