package io.rdmashuffle.spark.executor;

import io.rdmashuffle.spark.fetch.SharedClient;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Status;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.storage.BlockManager;
import org.jspecify.annotations.Nullable;

/** Puts our client under whichever shuffle manager an executor has, for as long as it runs. */
public final class ExecutorHook implements ExecutorPlugin {
  /** Sets the client that shuffle readers take. */
  public interface ClientSetter {
    void set(BlockManager blocks, BlockStoreClient client) throws IllegalAccessException;
  }

  private final ClientSetter setter;
  private volatile @Nullable ExecutorStart<PluginSide> start;
  private Runnable unplug = () -> {};

  public ExecutorHook(ClientSetter setter) {
    this.setter = setter;
  }

  /** The driver sends no settings if there is nothing to do. */
  @Override
  public void init(PluginContext context, Map<String, String> fromDriver) {
    if (fromDriver.isEmpty()) {
      return;
    }
    BlockManager blocks = SparkEnv.get().blockManager();
    BlockStoreClient tcp = blocks.blockStoreClient();
    Optional<Status.Down> obstacle =
        plug(
            blocks,
            new SharedClient(
                tcp,
                () ->
                    started()
                        .flatMap(ExecutorStart::await)
                        .map(
                            side ->
                                new SharedClient.Started(side.router, side.tasks, side.settings))));
    unplug = () -> plug(blocks, tcp);
    start =
        new ExecutorStart<>(
            context.conf(),
            (env, settings) ->
                new PluginSide(
                    env, settings, tcp, new ServedFiles(blocks.diskBlockManager()), obstacle));
  }

  private Optional<Status.Down> plug(BlockManager blocks, BlockStoreClient client) {
    try {
      setter.set(blocks, client);
      return Optional.empty();
    } catch (IllegalAccessException | RuntimeException | LinkageError e) {
      return Optional.of(
          new Status.Down(
              FallbackReason.LOCAL_ERROR,
              "RdmaPlugin can't replace Spark's shuffle client (%s). Use RdmaShuffleManager instead, or Java 17 to 25."
                  .formatted(e)));
    }
  }

  private Optional<ExecutorStart<PluginSide>> started() {
    return Optional.ofNullable(start);
  }

  /** Peers must be able to find an executor before it holds any output. */
  @Override
  public void onTaskStart() {
    started().ifPresent(ExecutorStart::await);
  }

  @Override
  public void onTaskSucceeded() {
    started().ifPresent(starting -> starting.whenStarted(side -> side.stats.nudge()));
  }

  @Override
  public void shutdown() {
    unplug.run();
    started().ifPresent(ExecutorStart::close);
  }
}
