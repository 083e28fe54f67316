package io.rdmashuffle.spark.fetch;

import io.rdmashuffle.spark.compat.ForwardingClient;
import io.rdmashuffle.spark.compat.PerTask;
import io.rdmashuffle.spark.compat.SessionSettings;
import io.rdmashuffle.spark.compat.SparkSettings;
import io.rdmashuffle.spark.compat.StoreClients;
import io.rdmashuffle.spark.format.BlockNames;
import io.rdmashuffle.spark.report.RunningTasks;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.checksum.Cause;
import org.apache.spark.storage.ShuffleBlockId;
import org.jspecify.annotations.Nullable;

/**
 * The one client of all an executor's tasks, under another shuffle manager. That manager decodes
 * the blocks, so only what it does next can tell us of a damaged one. For any thread.
 */
public final class SharedClient extends ForwardingClient {
  /** What the executor fetches with. */
  public record Started(FetchRouter router, RunningTasks tasks, SparkSettings settings) {}

  private final Supplier<Optional<Started>> executor;
  private final PerTask<TaskFetches> byTask = new PerTask<>((task, fetches) -> fetches.end());

  /** Not by task, since both sides of a self-join read the same blocks. */
  private final Map<Object, Set<String>> broughtByIterator = new WeakHashMap<>();

  /** {@code executor} is empty if all must be left to Spark. */
  public SharedClient(BlockStoreClient tcp, Supplier<Optional<Started>> executor) {
    super(tcp);
    this.executor = executor;
  }

  @Override
  public void fetchBlocks(
      String host,
      int port,
      String execId,
      String[] blockIds,
      BlockFetchingListener listener,
      @Nullable DownloadFileManager downloads) {
    Started started = executor.get().orElse(null);
    TaskContext task = TaskContext.get();
    if (started == null || (task != null && isOff(started, task))) {
      tcp.fetchBlocks(host, port, execId, blockIds, listener, downloads);
      return;
    }
    Set<String> brought = broughtTo(StoreClients.iteratorOf(listener));
    List<NamedBlock> blocks =
        Stream.of(blockIds)
            .map(id -> new NamedBlock(id, listener, (name, unused) -> brought.add(name)))
            .toList();
    started.router.fetch(
        new FetchCall(tcp, host, port, execId, blocks, BlockNames.parse(blockIds), downloads),
        brought.contains(blockIds[0]) || (task != null && mayHaveFailedOnDamage(task)),
        byTask.of(task, () -> new TaskFetches(started.tasks.countsOf(task))));
  }

  private static boolean isOff(Started started, TaskContext task) {
    boolean isOff = SessionSettings.of(started.settings, task::getLocalProperty).isOff();
    if (isOff) {
      started.tasks.countsOf(task).markOff();
    }
    return isOff;
  }

  /**
   * Whatever a card does to blocks, the job then ends as it would on TCP. A stage's first repeat
   * stays on RDMA: it mostly follows the loss of an executor, and Spark allows two more.
   */
  private static boolean mayHaveFailedOnDamage(TaskContext task) {
    return task.attemptNumber() > 0 || task.stageAttemptNumber() > 1;
  }

  private synchronized Set<String> broughtTo(Object iterator) {
    return broughtByIterator.computeIfAbsent(iterator, unused -> ConcurrentHashMap.newKeySet());
  }

  private synchronized boolean wasBrought(String name) {
    return broughtByIterator.values().stream().anyMatch(names -> names.contains(name));
  }

  @Override
  public Cause diagnoseCorruption(
      String host,
      int port,
      String execId,
      int shuffleId,
      long mapId,
      int reduceId,
      long checksum,
      String algorithm) {
    Cause cause =
        super.diagnoseCorruption(
            host, port, execId, shuffleId, mapId, reduceId, checksum, algorithm);
    String name = new ShuffleBlockId(shuffleId, mapId, reduceId).name();
    if (cause == Cause.NETWORK_ISSUE && wasBrought(name)) {
      executor
          .get()
          .ifPresent(
              started -> started.router.distrust("block " + name + " from executor " + execId));
    }
    return cause;
  }
}
