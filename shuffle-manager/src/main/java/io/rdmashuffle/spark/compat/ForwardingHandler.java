package io.rdmashuffle.spark.compat;

import java.nio.ByteBuffer;
import org.apache.spark.network.client.MergedBlockMetaResponseCallback;
import org.apache.spark.network.client.RpcResponseCallback;
import org.apache.spark.network.client.StreamCallbackWithID;
import org.apache.spark.network.client.TransportClient;
import org.apache.spark.network.protocol.MergedBlockMetaRequest;
import org.apache.spark.network.server.OneForOneStreamManager;
import org.apache.spark.network.shuffle.ExternalBlockHandler;

/**
 * Leaves what RDMA has no part in to the handler that Spark built, whose constructors and checks
 * differ between releases.
 */
public abstract class ForwardingHandler extends ExternalBlockHandler {
  protected final ExternalBlockHandler stock;

  protected ForwardingHandler(ExternalBlockHandler stock) {
    super((OneForOneStreamManager) stock.getStreamManager(), stock.getBlockResolver());
    this.stock = stock;
  }

  @Override
  public StreamCallbackWithID receiveStream(
      TransportClient client, ByteBuffer header, RpcResponseCallback callback) {
    return stock.receiveStream(client, header, callback);
  }

  @Override
  public void receiveMergeBlockMetaReq(
      TransportClient client,
      MergedBlockMetaRequest request,
      MergedBlockMetaResponseCallback callback) {
    stock.receiveMergeBlockMetaReq(client, request, callback);
  }

  @Override
  public void validateLocalDirs(String[] localDirs, String appId) {
    stock.validateLocalDirs(localDirs, appId);
  }

  @Override
  public void executorRemoved(String executorId, String appId) {
    stock.executorRemoved(executorId, appId);
  }

  @Override
  public void channelActive(TransportClient client) {
    stock.channelActive(client);
  }

  @Override
  public void channelInactive(TransportClient client) {
    stock.channelInactive(client);
  }

  @Override
  public void exceptionCaught(Throwable cause, TransportClient client) {
    stock.exceptionCaught(cause, client);
  }
}
