package io.rdmashuffle.spark.read;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.MapSizesByExecutorId;
import org.apache.spark.shuffle.FetchFailedException;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.ShuffleBlockBatchId;
import org.apache.spark.storage.ShuffleBlockId;
import org.apache.spark.unsafe.Platform;
import scala.Tuple2;
import scala.Tuple3;
import scala.collection.Iterator;
import scala.collection.Seq;

/**
 * Partitions {@code start} to {@code end}, exclusive, of one map task's output, and who has them.
 *
 * @param isBatch whether it is named as a range; Spark's servers want all of a request alike
 * @param estimatedBytes from the map's status; never zero
 */
record MapBlock(
    BlockManagerId server,
    int shuffleId,
    long mapId,
    int mapIndex,
    int start,
    int end,
    boolean isBatch,
    long estimatedBytes) {

  /** Each server's blocks, in map order. In batches, a map's partitions are one block. */
  static List<List<MapBlock>> byServer(MapSizesByExecutorId sizes, boolean inBatches) {
    List<List<MapBlock>> byServer = new ArrayList<>();
    for (var servers = sizes.iter(); servers.hasNext(); ) {
      Tuple2<BlockManagerId, Seq<Tuple3<BlockId, Object, Object>>> server = servers.next();
      List<MapBlock> blocks = new ArrayList<>(server._2().size());
      MapBlock last = null;
      for (Iterator<Tuple3<BlockId, Object, Object>> each = server._2().iterator();
          each.hasNext(); ) {
        Tuple3<BlockId, Object, Object> entry = each.next();
        ShuffleBlockId id = (ShuffleBlockId) entry._1();
        int start = id.reduceId();
        long bytes = (Long) entry._2();
        if (inBatches && last != null && last.mapId == id.mapId()) {
          start = last.start;
          bytes += last.estimatedBytes;
          blocks.remove(blocks.size() - 1);
        }
        last =
            new MapBlock(
                server._1(),
                id.shuffleId(),
                id.mapId(),
                (Integer) entry._3(),
                start,
                id.reduceId() + 1,
                inBatches,
                bytes);
        blocks.add(last);
      }
      if (!blocks.isEmpty()) {
        byServer.add(blocks);
      }
    }
    return byServer;
  }

  BlockId id() {
    return isBatch
        ? new ShuffleBlockBatchId(shuffleId, mapId, start, end)
        : new ShuffleBlockId(shuffleId, mapId, start);
  }

  /**
   * Has Spark run the map task again. It never returns: throw its result, for the compiler's sake.
   * Only for the reading thread, since making the exception already fails the task.
   */
  Error fail(String trouble, Throwable cause) {
    String message =
        "Block %s of executor %s %s: %s".formatted(id(), server.executorId(), trouble, cause);
    Platform.throwException(
        new FetchFailedException(server, shuffleId, mapId, mapIndex, start, message, cause));
    return new AssertionError();
  }
}
