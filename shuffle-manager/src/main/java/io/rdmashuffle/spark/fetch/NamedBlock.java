package io.rdmashuffle.spark.fetch;

import java.util.function.BiConsumer;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.jspecify.annotations.Nullable;

/**
 * A block that one of Spark's iterators wants.
 *
 * @param onRdma hears first, if RDMA brought it
 */
record NamedBlock(String name, BlockFetchingListener listener, BiConsumer<String, RdmaBlock> onRdma)
    implements WantedBlock {
  @Override
  public void onArrival(ManagedBuffer bytes, @Nullable RdmaBlock viaRdma) {
    if (viaRdma != null) {
      onRdma.accept(name, viaRdma);
    }
    listener.onBlockFetchSuccess(name, bytes);
  }

  @Override
  public void onFailure(Throwable cause) {
    listener.onBlockFetchFailure(name, cause);
  }
}
