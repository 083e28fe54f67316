package io.rdmashuffle.mapreduce;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.transport.api.RdmaPolicy;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.hadoop.mapred.Counters;
import org.apache.hadoop.mapred.RawKeyValueIterator;
import org.apache.hadoop.mapred.ShuffleConsumerPlugin;
import org.apache.hadoop.mapred.TaskStatus;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.task.reduce.ExceptionReporter;
import org.apache.hadoop.mapreduce.task.reduce.Fetcher;
import org.apache.hadoop.mapreduce.task.reduce.MergeManager;
import org.apache.hadoop.mapreduce.task.reduce.MergeManagerImpl;
import org.apache.hadoop.mapreduce.task.reduce.Shuffle;
import org.apache.hadoop.mapreduce.task.reduce.ShuffleClientMetrics;
import org.apache.hadoop.util.Time;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hadoop's shuffle scheduler and merge, fed over RDMA where that is possible. Name it in {@code
 * mapreduce.job.reduce.shuffle.consumer.plugin.class}.
 *
 * @param <K> the maps' output key
 * @param <V> the maps' output value
 */
public final class RdmaShuffleConsumer<K, V> implements ShuffleConsumerPlugin<K, V> {
  private static final Logger LOG = LoggerFactory.getLogger(RdmaShuffleConsumer.class);
  private static final String COUNTER_GROUP = "RdmaShuffle";

  private final AtomicReference<@Nullable Throwable> firstFailure = new AtomicReference<>();
  private @Nullable Context<K, V> context;
  private @Nullable LazyTransport transport;

  /** Called by the reduce task. */
  public RdmaShuffleConsumer() {}

  @Override
  public void init(Context<K, V> given) {
    context = given;
  }

  @Override
  public RawKeyValueIterator run() throws IOException, InterruptedException {
    Context<K, V> task = requireNonNull(context);
    // Local and uber jobs read files, and no transport carries anything.
    if (task.getLocalMapFiles() != null) {
      return runStock(task);
    }
    Counters.Counter rdmaBytes = task.getReporter().getCounter(COUNTER_GROUP, "RDMA_BYTES_READ");
    RawKeyValueIterator merged = shuffle(task, rdmaBytes);
    task.getReporter()
        .getCounter(COUNTER_GROUP, "TCP_BYTES_READ")
        .increment(Math.max(0, task.getReduceShuffleBytes().getValue() - rdmaBytes.getValue()));
    return merged;
  }

  private RawKeyValueIterator shuffle(Context<K, V> task, Counters.Counter rdmaBytes)
      throws IOException, InterruptedException {
    boolean required = false;
    // Reading the settings takes a new JVM 20 ms, which a short copy would notice.
    if (!HadoopSettings.areDefaults(task.getJobConf())) {
      Optional<RdmaPolicy> policy = HadoopSettings.read(task.getJobConf(), LOG);
      if (policy.isEmpty()) {
        return runStock(task);
      }
      required = policy.get().required();
    }
    transport = new LazyTransport(task);
    MergeManager<K, V> merger;
    try {
      if (required) {
        transport.startNow();
      } else {
        LOG.info(
            "Using HTTP until RDMA has started, which it does only for a copy of some seconds. To"
                + " start it first, set {}mode=required.",
            HadoopSettings.PREFIX);
      }
      merger = copy(task, transport, rdmaBytes);
    } catch (IOException | InterruptedException | RuntimeException e) {
      transport.release();
      // Hadoop does not close a consumer that has failed.
      close();
      throw e;
    }
    transport.release();
    return merge(task, merger);
  }

  private RawKeyValueIterator runStock(Context<K, V> task)
      throws IOException, InterruptedException {
    Shuffle<K, V> stock = new Shuffle<>();
    stock.init(task);
    return stock.run();
  }

  private MergeManager<K, V> copy(
      Context<K, V> task, LazyTransport transport, Counters.Counter rdmaBytes)
      throws IOException, InterruptedException {
    ExceptionReporter failures = failure -> firstFailure.compareAndSet(null, failure);
    CountingScheduler<K, V> scheduler =
        new CountingScheduler<>(
            task, failures, task.getReporter().getCounter(COUNTER_GROUP, "TCP_BYTES_BEFORE_RDMA"));
    MergeManager<K, V> merger =
        new MergeManagerImpl<>(
            task.getReduceId(),
            task.getJobConf(),
            task.getLocalFS(),
            task.getLocalDirAllocator(),
            task.getReporter(),
            task.getCodec(),
            task.getCombinerClass(),
            task.getCombineCollector(),
            task.getSpilledRecordsCounter(),
            task.getReduceCombineInputCounter(),
            task.getMergedMapOutputsCounter(),
            failures,
            task.getMergePhase(),
            task.getMapOutputFile());
    ShuffleClientMetrics metrics =
        ShuffleClientMetrics.create(task.getReduceId(), task.getJobConf());
    List<Fetcher<K, V>> fetchers = new ArrayList<>();
    try {
      for (int left = task.getJobConf().getInt(MRJobConfig.SHUFFLE_PARALLEL_COPIES, 5);
          left > 0;
          left--) {
        fetchers.add(
            new SegmentCopier<>(task, scheduler, merger, metrics, failures, transport, rdmaBytes));
      }
      // A method reference would name Fetcher's superclass, which Hadoop 3.4 lacks.
      for (Fetcher<K, V> fetcher : fetchers) {
        fetcher.start();
      }
      FinishedMapPoller poller = new FinishedMapPoller(task, scheduler, Time::monotonicNow);
      StartRule rule = new StartRule(task.getJobConf().getNumMapTasks(), Time.monotonicNow());
      // The wait ends at the last copy, but also whenever a host has more work for the copiers.
      while (!scheduler.waitUntilDone(poller.pollIfDue())) {
        task.getReporter().progress();
        throwFirstFailure();
        if (rule.muchIsLeft(task.getShuffledMapsCounter().getValue(), Time.monotonicNow())) {
          transport.startInBackground();
        }
      }
    } finally {
      for (Fetcher<K, V> fetcher : fetchers) {
        fetcher.shutDown();
      }
      scheduler.close();
    }
    return merger;
  }

  private RawKeyValueIterator merge(Context<K, V> task, MergeManager<K, V> merger)
      throws IOException {
    task.getCopyPhase().complete();
    task.getStatus().setPhase(TaskStatus.Phase.SORT);
    task.getReduceTask().statusUpdate(task.getUmbilical());
    RawKeyValueIterator merged;
    try {
      merged = merger.close();
    } catch (Throwable e) {
      throw new IOException("the final merge failed", e);
    }
    throwFirstFailure();
    return merged;
  }

  private void throwFirstFailure() throws IOException {
    Throwable failure = firstFailure.get();
    if (failure != null) {
      throw new IOException("the shuffle failed", failure);
    }
  }

  @Override
  public void close() {
    if (transport != null) {
      transport.awaitRelease();
    }
  }
}
