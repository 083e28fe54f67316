package io.rdmashuffle.spark.fetch;

import io.rdmashuffle.spark.report.TaskCounts;
import io.rdmashuffle.transport.api.FetchHandle;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/** What one of a task's readers is waiting for from RDMA. For any thread. */
final class TaskFetches {
  final TaskCounts counts;

  private final Map<Object, FetchHandle> underWay = new HashMap<>();
  private boolean ended;

  TaskFetches(TaskCounts counts) {
    this.counts = counts;
  }

  /** Starts a fetch, unless the task has ended, and keeps its handle until {@link #forget}. */
  synchronized void start(Object key, Supplier<FetchHandle> fetch) {
    if (!ended) {
      underWay.put(key, fetch.get());
    }
  }

  synchronized void forget(Object key) {
    underWay.remove(key);
  }

  synchronized boolean hasEnded() {
    return ended;
  }

  synchronized void end() {
    ended = true;
    underWay.values().forEach(FetchHandle::cancel);
    underWay.clear();
  }
}
