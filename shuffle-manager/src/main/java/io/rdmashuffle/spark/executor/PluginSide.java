package io.rdmashuffle.spark.executor;

import io.rdmashuffle.spark.compat.SparkSettings;
import io.rdmashuffle.transport.Threads;
import io.rdmashuffle.transport.api.Status;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkEnv;
import org.apache.spark.network.shuffle.BlockStoreClient;

/** An executor under another shuffle manager, which must itself notice when a shuffle is over. */
final class PluginSide extends ExecutorSide {
  private final ScheduledExecutorService sweeper =
      Executors.newSingleThreadScheduledExecutor(Threads.named("rdma-sweep"));

  PluginSide(
      SparkEnv env,
      SparkSettings settings,
      BlockStoreClient tcp,
      ServedFiles files,
      Optional<Status.Down> obstacle) {
    super(env, settings, tcp, files, obstacle);
    Runnable sweep =
        () -> {
          files.takeRemovedShuffles().forEach(this::remove);
          // Serving changes the figures too, with no task to say so.
          stats.nudge();
        };
    var unused = sweeper.scheduleWithFixedDelay(sweep, 1, 1, TimeUnit.SECONDS);
  }

  @Override
  public void close() {
    sweeper.shutdown();
    super.close();
  }
}
