package io.rdmashuffle.spark.read;

import io.rdmashuffle.spark.format.StoredBytes;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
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
final class LocalBlocks {
  private static final String FALLBACK_STORAGE =
      FallbackStorage.FALLBACK_BLOCK_MANAGER_ID().executorId();

  private final Reading reading;
  private final BlockManager manager;
  private final OpenOutputs outputs;
  private final Deque<MapBlock> waiting = new ArrayDeque<>();
  private @Nullable BlockManagerId server;
  private Option<String[]> serversFolders = Option.empty();

  LocalBlocks(Reading reading, OpenOutputs outputs) {
    this.reading = reading;
    this.manager = reading.env().blockManager();
    this.outputs = outputs;
  }

  /** Takes on one server's blocks, if they are local. */
  boolean accept(List<MapBlock> blocks) {
    BlockManagerId owner = blocks.get(0).server();
    return (isOurs(owner)
            || (manager.hostLocalDirManager().isDefined()
                && owner.host().equals(manager.blockManagerId().host())))
        && waiting.addAll(blocks);
  }

  private boolean isOurs(BlockManagerId owner) {
    return owner.executorId().equals(manager.blockManagerId().executorId())
        || owner.executorId().equals(FALLBACK_STORAGE);
  }

  /** Null after the last. */
  @Nullable OpenBlock next() {
    MapBlock address = waiting.poll();
    if (address == null) {
      return null;
    }
    OpenBlock block;
    try {
      block = open(address);
    } catch (Exception e) {
      reading.task().killTaskIfInterrupted();
      throw address.fail("can't be opened", e);
    }
    reading.metrics().incLocalBlocksFetched(1);
    reading.metrics().incLocalBytesRead(block.size());
    return block;
  }

  private OpenBlock open(MapBlock address) throws IOException, ExecutionException {
    if (!address.server().equals(server)) {
      serversFolders =
          isOurs(address.server()) ? Option.empty() : Option.apply(foldersOf(address.server()));
      server = address.server();
    }
    OpenOutputs.Output output;
    try {
      output = outputs.take(address, serversFolders);
    } catch (IOException e) {
      if (serversFolders.isDefined()) {
        throw e;
      }
      // Spark then looks in the storage that decommissioned executors leave their output in.
      return new HeldBlock(address, manager.getLocalBlockData(address.id()).retain(), null);
    }
    try {
      return locate(address, output);
    } catch (IOException e) {
      output.close();
      throw e;
    }
  }

  private FileBlock locate(MapBlock address, OpenOutputs.Output output) throws IOException {
    long start = output.index().offsetOf(address.start());
    long end = output.index().offsetOf(address.end());
    if (start < 0 || end < start) {
      throw new IOException("its index file is damaged");
    }
    return new FileBlock(address, outputs, output, start, end - start);
  }

  private String[] foldersOf(BlockManagerId owner) throws IOException, ExecutionException {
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
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    } finally {
      reading.metrics().incFetchWaitTime(TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start));
    }
  }

  private record FileBlock(
      MapBlock address, OpenOutputs outputs, OpenOutputs.Output output, long offset, long size)
      implements OpenBlock {
    @Override
    public StoredBytes read(BlockBytes through) {
      return through.of(output.data(), offset, size);
    }

    @Override
    public void release() {
      outputs.giveBack(output);
    }
  }
}
