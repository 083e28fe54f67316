package io.rdmashuffle.spark.fetch;

import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.buffer.NettyManagedBuffer;

/** Reaches a fetched block's bytes where they lie. */
public final class BufferViews {
  private BufferViews() {}

  /** New views, in order, which are valid only while the block is retained. */
  public static List<ByteBuffer> of(ManagedBuffer block) throws IOException {
    if (block instanceof MemoryDestination ours) {
      return ours.views();
    }
    if (block instanceof NettyManagedBuffer) {
      // As one ByteBuffer, a block of several reads would be copied.
      ByteBuf parts = (ByteBuf) block.convertToNetty();
      try {
        return List.of(parts.nioBuffers());
      } finally {
        parts.release();
      }
    }
    return List.of(block.nioByteBuffer());
  }
}
