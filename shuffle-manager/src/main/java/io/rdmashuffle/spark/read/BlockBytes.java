package io.rdmashuffle.spark.read;

import io.rdmashuffle.spark.fetch.BufferViews;
import io.rdmashuffle.spark.format.StoredBytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.util.JavaUtils;
import org.apache.spark.storage.StorageUtils;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/** Gets at the bytes of one block at a time: in place, or from a file through one buffer. */
final class BlockBytes implements AutoCloseable {
  /** Within a core's own cache. */
  private static final int BUFFER_BYTES = 256 << 10;

  private @Nullable ByteBuffer buffer;
  private @Nullable FileChannel download;

  StoredBytes of(ManagedBuffer block) throws IOException {
    if (!(block instanceof FileSegmentManagedBuffer segment)) {
      return StoredBytes.of(BufferViews.of(block));
    }
    JavaUtils.closeQuietly(download);
    download = FileChannel.open(segment.getFile().toPath());
    return of(download, segment.getOffset(), segment.getLength());
  }

  StoredBytes of(FileChannel file, long offset, long length) {
    if (buffer == null || buffer.capacity() < Math.min(BUFFER_BYTES, length)) {
      freeBuffer();
      // No larger than the blocks need, since it is zeroed, but with room for some that are longer.
      buffer = Platform.allocateDirectBuffer((int) (2 * Math.min(BUFFER_BYTES / 2, length)));
    }
    ByteBuffer part = buffer;
    return new StoredBytes(
        length,
        new StoredBytes.Parts() {
          private long done;

          @Override
          public ByteBuffer next() throws IOException {
            part.clear().limit((int) Math.min(part.capacity(), length - done));
            if (file.read(part, offset + done) < 0) {
              throw new IOException("its file is shorter than its index says");
            }
            done += part.position();
            return part.flip();
          }
        });
  }

  @Override
  public void close() {
    JavaUtils.closeQuietly(download);
    freeBuffer();
  }

  private void freeBuffer() {
    if (buffer != null) {
      StorageUtils.dispose(buffer);
      buffer = null;
    }
  }
}
