package io.rdmashuffle.spark.read;

import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/** Streams over our decoder's windows. */
record OwnStreams(DecodedBlocks blocks) implements BlockStreams {
  @Override
  public @Nullable InputStream next() throws IOException {
    return blocks.nextBlock() ? new WindowStream(blocks) : null;
  }

  @Override
  public void blame(Throwable failure) {
    blocks.blame(failure);
  }

  private static final class WindowStream extends InputStream {
    private final DecodedBlocks blocks;
    private int position;
    private int limit;

    WindowStream(DecodedBlocks blocks) {
      this.blocks = blocks;
    }

    @Override
    public int read() throws IOException {
      return hasMore() ? Byte.toUnsignedInt(blocks.window()[position++]) : -1;
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
      if (length > 0 && !hasMore()) {
        return -1;
      }
      int count = Math.min(length, available());
      System.arraycopy(blocks.window(), position, target, offset, count);
      position += count;
      return count;
    }

    @Override
    public int available() {
      return limit - position;
    }

    private boolean hasMore() throws IOException {
      if (position == limit) {
        limit = blocks.nextWindow();
        position = 0;
      }
      return limit > 0;
    }
  }
}
