package io.rdmashuffle.spark.service;

import static io.rdmashuffle.spark.compat.ReadAheadResolver.readAhead;

import io.netty.channel.Channel;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.client.TransportClient;
import org.apache.spark.network.server.StreamManager;

/** The blocks that a shuffle service sends over TCP, each read ahead just before it is sent. */
final class ReadAheadStreams extends StreamManager {
  private final StreamManager stock;

  ReadAheadStreams(StreamManager stock) {
    this.stock = stock;
  }

  @Override
  public ManagedBuffer getChunk(long streamId, int chunkIndex) {
    return readAhead(stock.getChunk(streamId, chunkIndex));
  }

  @Override
  public ManagedBuffer openStream(String streamId) {
    return readAhead(stock.openStream(streamId));
  }

  @Override
  public void connectionTerminated(Channel channel) {
    stock.connectionTerminated(channel);
  }

  @Override
  public void checkAuthorization(TransportClient client, long streamId) {
    stock.checkAuthorization(client, streamId);
  }

  @Override
  public void checkAuthorization(TransportClient client, String streamId) {
    stock.checkAuthorization(client, streamId);
  }

  @Override
  public long chunksBeingTransferred() {
    return stock.chunksBeingTransferred();
  }

  @Override
  public void chunkBeingSent(long streamId) {
    stock.chunkBeingSent(streamId);
  }

  @Override
  public void streamBeingSent(String streamId) {
    stock.streamBeingSent(streamId);
  }

  @Override
  public void chunkSent(long streamId) {
    stock.chunkSent(streamId);
  }

  @Override
  public void streamSent(String streamId) {
    stock.streamSent(streamId);
  }
}
