package org.apache.spark.shuffle.rdma;

import io.rdmashuffle.transport.Threads;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkContext$;
import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.RpcCallContext;
import org.apache.spark.rpc.RpcEndpoint;
import org.apache.spark.rpc.RpcEnv;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;
import scala.PartialFunction;
import scala.runtime.AbstractPartialFunction;
import scala.runtime.BoxedUnit;

/**
 * Serves the directory, collects the figures, and stops an application that requires RDMA and can't
 * have it. Needs no device.
 */
final class DriverSide implements RpcEndpoint {
  private static final Logger LOG = LoggerFactory.getLogger(DriverSide.class);
  private static final Duration CONTEXT_POLL = Duration.ofMillis(100);
  private static final int MAX_CONTEXT_POLLS = 6000;

  private final SparkEnv env;
  private final Directory directory;
  private final ClusterStats stats = new ClusterStats(System::currentTimeMillis);
  private final AtomicBoolean listening = new AtomicBoolean();
  private final AtomicReference<@Nullable String> stopReason = new AtomicReference<>();

  DriverSide(SparkEnv env, boolean required) {
    this.env = env;
    directory = new Directory(required ? this::stopApplication : (executorId, explanation) -> {});
    env.rpcEnv().setupEndpoint(Directory.ENDPOINT_NAME, this);
  }

  static String unmetRequirement(String executorId, String explanation) {
    return "%smode is required, but executor %s can't use RDMA: %s"
        .formatted(SparkSettings.PREFIX, executorId, explanation);
  }

  /** The first shuffle is our first sight of the context. */
  void onShuffle(SparkContext context) {
    String reason = stopReason.get();
    if (reason != null) {
      throw new IllegalStateException(reason);
    }
    if (listening.compareAndSet(false, true)) {
      watch(context);
    }
  }

  private void watch(SparkContext context) {
    env.metricsSystem().registerSource(stats);
    if (context.ui().isDefined()) {
      context.ui().get().attachTab(new RdmaTab(context.ui().get(), stats));
    }
    // On the event log's own thread, since an event posted as the application ends could be
    // dropped.
    context
        .listenerBus()
        .addToEventLogQueue(
            new SparkListener() {
              @Override
              public void onExecutorRemoved(SparkListenerExecutorRemoved removed) {
                directory.remove(removed.executorId());
                stats.remove(removed.executorId());
              }

              @Override
              public void onApplicationEnd(SparkListenerApplicationEnd end) {
                Summary summary = Summary.of(stats);
                summary.log();
                if (context.eventLogger().isDefined()) {
                  context.eventLogger().get().onOtherEvent(summary);
                }
              }
            });
  }

  private byte[] answer(byte[] request) throws IOException {
    return request.length > 0 && request[0] == ExecutorStats.REPORT
        ? ByteBuffer.allocate(Long.BYTES).putLong(stats.add(ExecutorStats.decode(request))).array()
        : directory.answer(request);
  }

  @Override
  public RpcEnv rpcEnv() {
    return env.rpcEnv();
  }

  @Override
  public PartialFunction<Object, BoxedUnit> receiveAndReply(RpcCallContext call) {
    return new AbstractPartialFunction<>() {
      @Override
      public boolean isDefinedAt(Object message) {
        return message instanceof byte[];
      }

      @Override
      public BoxedUnit apply(Object message) {
        try {
          call.reply(answer((byte[]) message));
        } catch (IOException e) {
          call.sendFailure(e);
        }
        return BoxedUnit.UNIT;
      }
    };
  }

  /** An executor that just died of it would be relaunched for ever. */
  private void stopApplication(String executorId, String explanation) {
    String reason = unmetRequirement(executorId, explanation);
    if (stopReason.compareAndSet(null, reason)) {
      LOG.error("Stopping the application: {}", reason);
      Threads.named("rdma-stop").newThread(() -> stopContext(reason)).start();
    }
  }

  /** The context may still be under construction. */
  private void stopContext(String reason) {
    for (int polls = 0; polls < MAX_CONTEXT_POLLS && !env.isStopped(); polls++) {
      Option<SparkContext> active = SparkContext$.MODULE$.getActive();
      if (active.isDefined() && env.equals(active.get().env())) {
        for (int jobId : active.get().statusTracker().getActiveJobIds()) {
          active.get().cancelJob(jobId, "because " + reason);
        }
        active.get().stop(1);
        return;
      }
      LockSupport.parkNanos(CONTEXT_POLL.toNanos());
    }
  }
}
