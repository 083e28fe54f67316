package io.rdmashuffle.spark.read;

import io.rdmashuffle.spark.fetch.RdmaBlock;
import io.rdmashuffle.spark.format.StoredBytes;
import java.io.IOException;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.jspecify.annotations.Nullable;

/** A block in one of Spark's buffers, which has been retained for it. */
record HeldBlock(MapBlock address, ManagedBuffer bytes, @Nullable RdmaBlock viaRdma)
    implements OpenBlock {
  @Override
  public long size() {
    return bytes.size();
  }

  @Override
  public StoredBytes read(BlockBytes through) throws IOException {
    return through.of(bytes);
  }

  @Override
  public void release() {
    bytes.release();
    if (viaRdma != null) {
      viaRdma.close();
    }
  }
}
