package io.rdmashuffle.spark.fetch;

import io.rdmashuffle.transport.api.Chunk;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.DownloadFile;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.DownloadFileWritableChannel;
import org.apache.spark.network.util.TransportConf;

/** A block that Spark wants on disk, because its request is too large for memory. */
final class DiskDestination implements Destination {
  private final DownloadFileManager manager;
  private final DownloadFile file;
  private final DownloadFileWritableChannel channel;

  DiskDestination(DownloadFileManager manager, TransportConf conf) throws IOException {
    this.manager = manager;
    file = manager.createTempFile(conf);
    channel = file.openForWriting();
  }

  @Override
  public void append(Chunk chunk) throws IOException {
    ByteBuffer bytes = chunk.bytes();
    while (bytes.hasRemaining()) {
      channel.write(bytes);
    }
  }

  @Override
  public ManagedBuffer finish() throws IOException {
    return channel.closeAndRead();
  }

  @Override
  public void handedOver() {
    if (!manager.registerTempFileToClean(file)) {
      file.delete();
    }
  }

  @Override
  public void discard() {
    try {
      channel.close();
    } catch (IOException e) {
      // Its bytes are not wanted.
    }
    file.delete();
  }
}
