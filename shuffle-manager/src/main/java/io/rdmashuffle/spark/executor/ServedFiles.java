package io.rdmashuffle.spark.executor;

import io.rdmashuffle.transport.api.MapOutputStore;
import java.io.File;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.storage.DiskBlockManager;
import org.apache.spark.storage.ShuffleDataBlockId;
import org.apache.spark.storage.ShuffleIndexBlockId;

/**
 * The map output of another shuffle manager, which tells us of neither commits nor removals. A file
 * is registered when it is first asked for, and its shuffle is over when it has gone.
 */
final class ServedFiles implements MapOutputStore {
  private final DiskBlockManager disks;
  private final Map<Integer, File> oneIndexByShuffle = new ConcurrentHashMap<>();

  ServedFiles(DiskBlockManager disks) {
    this.disks = disks;
  }

  @Override
  public OutputFiles find(int shuffleId, long mapId) {
    File index = disks.getFile(new ShuffleIndexBlockId(shuffleId, mapId, 0));
    if (!oneIndexByShuffle.containsKey(shuffleId) && index.exists()) {
      oneIndexByShuffle.put(shuffleId, index);
    }
    return new OutputFiles(
        disks.getFile(new ShuffleDataBlockId(shuffleId, mapId, 0)).toPath(), index.toPath());
  }

  /** Names each once, unless it is served again. */
  List<Integer> takeRemovedShuffles() {
    List<Integer> removed =
        oneIndexByShuffle.entrySet().stream()
            .filter(entry -> !entry.getValue().exists())
            .map(Map.Entry::getKey)
            .toList();
    removed.forEach(oneIndexByShuffle::remove);
    return removed;
  }
}
