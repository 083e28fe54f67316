package org.apache.spark.shuffle.rdma;

import java.util.Collections;
import java.util.HashSet;
import java.util.Set;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.MergedBlocksMetaListener;
import org.apache.spark.network.shuffle.checksum.Cause;
import org.jspecify.annotations.Nullable;

/** The client of one of Spark's fetch iterators. What is not a fetch goes to Spark's own client. */
final class RdmaBlockStoreClient extends BlockStoreClient {
  private final FetchService service;
  private final BlockStoreClient tcp;
  private final Set<String> requested = new HashSet<>();

  RdmaBlockStoreClient(FetchService service, BlockStoreClient tcp) {
    this.service = service;
    this.tcp = tcp;
  }

  @Override
  public void fetchBlocks(
      String host,
      int port,
      String execId,
      String[] blockIds,
      BlockFetchingListener listener,
      @Nullable DownloadFileManager downloads) {
    service.fetch(
        new SparkRequest(tcp, host, port, execId, blockIds, listener, downloads),
        isRepeat(blockIds));
  }

  /** Spark asks again, for that block alone, when one does not decode. */
  private synchronized boolean isRepeat(String[] blockIds) {
    return !Collections.addAll(requested, blockIds);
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
    return tcp.diagnoseCorruption(
        host, port, execId, shuffleId, mapId, reduceId, checksum, algorithm);
  }

  @Override
  public void getMergedBlockMeta(
      String host,
      int port,
      int shuffleId,
      int shuffleMergeId,
      int reduceId,
      MergedBlocksMetaListener listener) {
    tcp.getMergedBlockMeta(host, port, shuffleId, shuffleMergeId, reduceId, listener);
  }

  @Override
  public void close() {}
}
