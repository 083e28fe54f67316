package io.rdmashuffle.spark.fetch;

import io.rdmashuffle.spark.compat.ForwardingClient;
import io.rdmashuffle.spark.format.BlockNames;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.checksum.Cause;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.ShuffleBlockId;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The client of one of Spark's shuffle readers. What is not a fetch goes to Spark's own client. */
public final class RdmaBlockStoreClient extends ForwardingClient {
  private static final Logger LOG = LoggerFactory.getLogger(RdmaBlockStoreClient.class);

  private final FetchRouter router;
  private final TaskFetches task;
  private final RdmaArrivals arrivals = new RdmaArrivals();

  RdmaBlockStoreClient(FetchRouter router, BlockStoreClient tcp, TaskFetches task) {
    super(tcp);
    this.router = router;
    this.task = task;
  }

  @Override
  public void fetchBlocks(
      String host,
      int port,
      String execId,
      String[] blockIds,
      BlockFetchingListener listener,
      @Nullable DownloadFileManager downloads) {
    List<WantedBlock> blocks = Stream.of(blockIds).map(id -> arrivals.want(id, listener)).toList();
    router.fetch(
        new FetchCall(tcp, host, port, execId, blocks, BlockNames.parse(blockIds), downloads),
        arrivals.failedToDecode(blockIds),
        task);
  }

  /** Spark's iterator has come to this block. Null unless RDMA brought it. */
  public @Nullable RdmaBlock open(BlockId id) {
    return arrivals.open(id::name);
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
    RdmaBlock block = arrivals.find(new ShuffleBlockId(shuffleId, mapId, reduceId).name());
    try {
      if (block != null && block.differsFromTcpCopy()) {
        return Cause.NETWORK_ISSUE;
      }
    } catch (IOException e) {
      LOG.warn("Can't compare a damaged block with its TCP copy.", e);
    }
    return tcp.diagnoseCorruption(
        host, port, execId, shuffleId, mapId, reduceId, checksum, algorithm);
  }

  /** The task has ended: cancels its fetches. */
  @Override
  public void close() {
    task.end();
    arrivals.closeCurrent();
  }
}
