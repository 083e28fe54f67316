package io.rdmashuffle.spark.read;

import io.rdmashuffle.transport.api.MapOutputStore;
import io.rdmashuffle.transport.files.OpenOutputs;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.FallbackStorage;
import org.apache.spark.storage.HostLocalDirManager;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.collection.immutable.Map;
import scala.runtime.BoxedUnit;
import scala.util.Try;

/** The blocks of a task that need no fetch: this executor's, and those of others on its host. */
final class LocalSupply {
  private static final String FALLBACK_STORAGE =
      FallbackStorage.FALLBACK_BLOCK_MANAGER_ID().executorId();

  private final ReaderContext reading;
  private final BlockManager manager;
  private final IndexShuffleBlockResolver files;
  private final OpenOutputs outputs;
  private final Deque<Address> waiting = new ArrayDeque<>();
  private @Nullable BlockManagerId server;
  private Option<String[]> serversFolders = Option.empty();

  LocalSupply(ReaderContext reading, IndexShuffleBlockResolver files, OpenOutputs outputs) {
    this.files = files;
    this.reading = reading;
    this.manager = reading.env().blockManager();
    this.outputs = outputs;
  }

  boolean reaches(BlockManagerId owner) {
    return isOurs(owner)
        || (manager.hostLocalDirManager().isDefined()
            && owner.host().equals(manager.blockManagerId().host()));
  }

  /**
   * As under Spark's reader, this executor answers for its own blocks and for those in fallback
   * storage.
   */
  void add(List<Address> blocks) {
    blocks.forEach(
        block -> waiting.add(isOurs(block.server()) ? block.at(manager.blockManagerId()) : block));
  }

  private boolean isOurs(BlockManagerId owner) {
    return owner.executorId().equals(manager.blockManagerId().executorId())
        || owner.executorId().equals(FALLBACK_STORAGE);
  }

  /** Null after the last. */
  @Nullable FetchedBlock next() {
    Address address = waiting.poll();
    if (address == null) {
      return null;
    }
    FetchedBlock block;
    try {
      block = open(address);
    } catch (Exception e) {
      throw reading.fetchFailed(address, e.getMessage(), e);
    }
    reading.metrics().incLocalBlocksFetched(1);
    reading.metrics().incLocalBytesRead(block.size());
    return block;
  }

  private FetchedBlock open(Address address) throws ExecutionException, InterruptedException {
    if (!address.server().equals(server)) {
      serversFolders =
          isOurs(address.server()) ? Option.empty() : Option.apply(foldersOf(address.server()));
      server = address.server();
    }
    try {
      return new FetchedBlock.InFile(
          address,
          outputs.open(
              this::find, address.shuffleId(), address.mapId(), address.start(), address.end()));
    } catch (IOException e) {
      // Spark's own way finds a block in fallback storage, or else fails as it would under Spark's
      // reader.
      ManagedBuffer bytes =
          serversFolders.isDefined()
              ? manager.getHostLocalShuffleData(address.id(), serversFolders.get())
              : manager.getLocalBlockData(address.id());
      return new FetchedBlock.InBuffer(address, bytes.retain(), null);
    }
  }

  private MapOutputStore.OutputFiles find(int shuffleId, long mapId) {
    return new MapOutputStore.OutputFiles(
        files.getDataFile(shuffleId, mapId, serversFolders).toPath(),
        files.getIndexFile(shuffleId, mapId, serversFolders).toPath());
  }

  private String[] foldersOf(BlockManagerId owner) throws ExecutionException, InterruptedException {
    HostLocalDirManager known = manager.hostLocalDirManager().get();
    Option<String[]> cached = known.getCachedHostLocalDirsFor(owner.executorId());
    if (cached.isDefined()) {
      return cached.get();
    }
    CompletableFuture<Try<Map<String, String[]>>> answer = new CompletableFuture<>();
    long start = System.nanoTime();
    known.getHostLocalDirs(
        owner.host(),
        manager.externalShuffleServiceEnabled()
            ? manager.externalShuffleServicePort()
            : owner.port(),
        new String[] {owner.executorId()},
        outcome -> {
          answer.complete(outcome);
          return BoxedUnit.UNIT;
        });
    try {
      return answer.get().get().apply(owner.executorId());
    } finally {
      reading.metrics().incFetchWaitTime(TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start));
    }
  }
}
