package io.rdmashuffle.spark.compat;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;

/** One value for each running task, which is handed on when that task ends. For any thread. */
public final class PerTask<T> {
  private final Map<Long, T> byAttempt = new ConcurrentHashMap<>();
  private final BiConsumer<TaskContext, T> onTaskEnd;

  public PerTask(BiConsumer<TaskContext, T> onTaskEnd) {
    this.onTaskEnd = onTaskEnd;
  }

  /** Outside a task, each call gets a new value, which is never handed on. */
  public T of(@Nullable TaskContext task, Supplier<T> make) {
    if (task == null) {
      return make.get();
    }
    T known = byAttempt.get(task.taskAttemptId());
    return known == null ? keep(task, make.get()) : known;
  }

  private T keep(TaskContext task, T fresh) {
    // Not computeIfAbsent: a task that has ended calls its listener at once.
    T rival = byAttempt.putIfAbsent(task.taskAttemptId(), fresh);
    if (rival != null) {
      return rival;
    }
    task.addTaskCompletionListener(
        (TaskCompletionListener)
            finished -> {
              byAttempt.remove(task.taskAttemptId());
              onTaskEnd.accept(task, fresh);
            });
    return fresh;
  }
}
