package io.rdmashuffle.spark.read;

import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;
import org.apache.spark.MapSizesByExecutorId;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.ShuffleBlockBatchId;
import org.apache.spark.storage.ShuffleBlockId;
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
record Address(
    BlockManagerId server,
    int shuffleId,
    long mapId,
    int mapIndex,
    int start,
    int end,
    boolean isBatch,
    long estimatedBytes) {

  /**
   * Each server's blocks, in map order. In batches, a map's partitions are one block, up to where a
   * request to its server is full.
   */
  static List<List<Address>> byServer(
      MapSizesByExecutorId sizes, boolean inBatches, ToLongFunction<BlockManagerId> requestBytes) {
    List<List<Address>> byServer = new ArrayList<>();
    for (var servers = sizes.iter(); servers.hasNext(); ) {
      Tuple2<BlockManagerId, Seq<Tuple3<BlockId, Object, Object>>> server = servers.next();
      List<Address> blocks = new ArrayList<>(server._2().size());
      Address last = null;
      long fullBytes = requestBytes.applyAsLong(server._1());
      long inRequest = 0;
      for (Iterator<Tuple3<BlockId, Object, Object>> each = server._2().iterator();
          each.hasNext(); ) {
        Tuple3<BlockId, Object, Object> entry = each.next();
        ShuffleBlockId id = (ShuffleBlockId) entry._1();
        int start = id.reduceId();
        long bytes = (Long) entry._2();
        inRequest += bytes;
        if (inBatches && last != null && last.mapId == id.mapId()) {
          start = last.start;
          bytes += last.estimatedBytes;
          blocks.remove(blocks.size() - 1);
        }
        last =
            new Address(
                server._1(),
                id.shuffleId(),
                id.mapId(),
                (Integer) entry._3(),
                start,
                id.reduceId() + 1,
                inBatches,
                bytes);
        blocks.add(last);
        if (inRequest >= fullBytes) {
          inRequest = 0;
          last = null;
        }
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

  Address at(BlockManagerId otherServer) {
    return new Address(
        otherServer, shuffleId, mapId, mapIndex, start, end, isBatch, estimatedBytes);
  }
}
