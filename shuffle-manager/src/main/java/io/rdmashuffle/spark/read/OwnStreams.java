package io.rdmashuffle.spark.read;

import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/** Streams over our decoder's windows. */
final class OwnStreams implements BlockStreams {
  private final DecodedBlocks blocks;
  private long bytesRead;

  OwnStreams(DecodedBlocks blocks) {
    this.blocks = blocks;
  }

  @Override
  public @Nullable InputStream next() throws IOException {
    return blocks.nextBlock() ? new WindowStream() : null;
  }

  @Override
  public void blame(Throwable failure) {
    blocks.blame(failure);
  }

  /** From all streams so far. */
  long bytesRead() {
    return bytesRead;
  }

  private final class WindowStream extends InputStream {
    private int position;
    private int limit;

    @Override
    public int read() throws IOException {
      if (!hasMore()) {
        return -1;
      }
      bytesRead++;
      return Byte.toUnsignedInt(blocks.window()[position++]);
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
      if (length > 0 && !hasMore()) {
        return -1;
      }
      int count = Math.min(length, available());
      System.arraycopy(blocks.window(), position, target, offset, count);
      position += count;
      bytesRead += count;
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
