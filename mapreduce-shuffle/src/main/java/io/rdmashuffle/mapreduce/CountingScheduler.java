package io.rdmashuffle.mapreduce;

import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.mapred.Counters;
import org.apache.hadoop.mapred.ShuffleConsumerPlugin;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.task.reduce.ExceptionReporter;
import org.apache.hadoop.mapreduce.task.reduce.MapHost;
import org.apache.hadoop.mapreduce.task.reduce.MapOutput;
import org.apache.hadoop.mapreduce.task.reduce.ShuffleSchedulerImpl;

/**
 * Hadoop's scheduler, which also counts the bytes that HTTP copies because RDMA has not started.
 * Hadoop's fetcher tells nobody else what it has copied.
 */
final class CountingScheduler<K, V> extends ShuffleSchedulerImpl<K, V> {
  private final Set<MapHost> earlyRounds = ConcurrentHashMap.newKeySet();
  private final Counters.Counter allBytes;
  private final Counters.Counter earlyBytes;

  CountingScheduler(
      ShuffleConsumerPlugin.Context<K, V> task,
      ExceptionReporter failures,
      Counters.Counter earlyBytes) {
    super(
        task.getJobConf(),
        task.getStatus(),
        task.getReduceId(),
        failures,
        task.getCopyPhase(),
        task.getShuffledMapsCounter(),
        task.getReduceShuffleBytes(),
        task.getFailedShuffleCounter());
    allBytes = task.getReduceShuffleBytes();
    this.earlyBytes = earlyBytes;
  }

  /** Holds until the host is freed. It has one copier at a time. */
  void countAsEarly(MapHost host) {
    earlyRounds.add(host);
  }

  @Override
  public synchronized void freeHost(MapHost host) {
    earlyRounds.remove(host);
    super.freeHost(host);
  }

  @Override
  public synchronized void copySucceeded(
      TaskAttemptID map,
      MapHost host,
      long bytes,
      long startMillis,
      long endMillis,
      MapOutput<K, V> output)
      throws IOException {
    // Hadoop does not count a second copy of a map.
    long before = allBytes.getValue();
    super.copySucceeded(map, host, bytes, startMillis, endMillis, output);
    if (earlyRounds.contains(host)) {
      earlyBytes.increment(allBytes.getValue() - before);
    }
  }
}
