package io.rdmashuffle.spark.compat;

import com.codahale.metrics.MetricSet;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockPushingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.MergeFinalizerListener;
import org.apache.spark.network.shuffle.MergedBlocksMetaListener;
import org.apache.spark.network.shuffle.checksum.Cause;

/** Leaves all but fetches to Spark's own client, in every release. */
public abstract class ForwardingClient extends BlockStoreClient {
  protected final BlockStoreClient tcp;

  protected ForwardingClient(BlockStoreClient tcp) {
    this.tcp = tcp;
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
  public MetricSet shuffleMetrics() {
    return tcp.shuffleMetrics();
  }

  @Override
  public void setAppAttemptId(String id) {
    tcp.setAppAttemptId(id);
  }

  @Override
  public String getAppAttemptId() {
    return tcp.getAppAttemptId();
  }

  @Override
  public void getHostLocalDirs(
      String host, int port, String[] execIds, CompletableFuture<Map<String, String[]>> dirs) {
    tcp.getHostLocalDirs(host, port, execIds, dirs);
  }

  @Override
  public void pushBlocks(
      String host,
      int port,
      String[] blockIds,
      ManagedBuffer[] blocks,
      BlockPushingListener listener) {
    tcp.pushBlocks(host, port, blockIds, blocks, listener);
  }

  @Override
  public void finalizeShuffleMerge(
      String host, int port, int shuffleId, int mergeId, MergeFinalizerListener listener) {
    tcp.finalizeShuffleMerge(host, port, shuffleId, mergeId, listener);
  }

  @Override
  public void getMergedBlockMeta(
      String host,
      int port,
      int shuffleId,
      int mergeId,
      int reduceId,
      MergedBlocksMetaListener listener) {
    tcp.getMergedBlockMeta(host, port, shuffleId, mergeId, reduceId, listener);
  }

  @Override
  public boolean removeShuffleMerge(String host, int port, int shuffleId, int mergeId) {
    return tcp.removeShuffleMerge(host, port, shuffleId, mergeId);
  }

  @Override
  public void close() throws IOException {
    tcp.close();
  }
}
