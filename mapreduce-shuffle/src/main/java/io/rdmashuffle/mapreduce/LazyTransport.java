package io.rdmashuffle.mapreduce;

import io.rdmashuffle.transport.Threads;
import io.rdmashuffle.transport.api.RdmaPolicy;
import java.util.concurrent.ExecutorService;
import org.apache.hadoop.mapred.ShuffleConsumerPlugin;
import org.apache.hadoop.util.Time;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.helpers.NOPLogger;

/**
 * Starts and closes a reducer's transport out of the copy's way. Nothing of it is loaded before the
 * start. Only {@link #ifReady} is for other threads than the reducer's.
 */
final class LazyTransport {
  private static final Logger LOG = LoggerFactory.getLogger(LazyTransport.class);

  private final ShuffleConsumerPlugin.Context<?, ?> task;

  /** Null until the start has begun. */
  private @Nullable ExecutorService background;

  private volatile @Nullable ReducerTransport ready;

  LazyTransport(ShuffleConsumerPlugin.Context<?, ?> task) {
    this.task = task;
  }

  /** Waits for the start. Throws if RDMA is required, and down. */
  void startNow() {
    background = newThread();
    open();
  }

  /** Does nothing if a start has begun. */
  void startInBackground() {
    if (background != null) {
      return;
    }
    LOG.info("Starting RDMA, since much is left to copy.");
    background = newThread();
    background.execute(
        () -> {
          long beganMillis = Time.monotonicNow();
          try {
            open();
            LOG.info("The start of RDMA took {} ms.", Time.monotonicNow() - beganMillis);
          } catch (RuntimeException | LinkageError e) {
            LOG.warn("RDMA is off on this reducer, using HTTP: its start failed.", e);
          }
        });
  }

  private static ExecutorService newThread() {
    return Threads.pool("rdma-reducer", 1);
  }

  private void open() {
    // The consumer has already checked the settings, and logged what there is to say.
    RdmaPolicy policy = HadoopSettings.read(task.getJobConf(), NOPLogger.NOP_LOGGER).orElseThrow();
    ReducerTransport opened =
        new ReducerTransport(
            policy.settings(),
            task.getJobConf(),
            task.getReduceId(),
            task.getReduceTask().getShuffleSecret());
    ready = opened;
    policy.enforce("this reducer", opened.status());
  }

  /** Null until the start has ended. Never blocks. */
  @Nullable ReducerTransport ifReady() {
    return ready;
  }

  /** Closes in the background, after any start, so that the merge need not wait. */
  void release() {
    if (background != null) {
      background.execute(
          () -> {
            ReducerTransport opened = ready;
            if (opened != null) {
              opened.close();
            }
          });
    }
  }

  void awaitRelease() {
    if (background != null) {
      Threads.finish(background);
    }
  }
}
