package io.rdmashuffle.spark.format;

import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.spark.storage.StorageUtils;
import org.apache.spark.unsafe.Platform;

/**
 * Decompresses one of our frames whole, so that its checksum is checked before any of it is given
 * out. Spark's frames have no checksum and may be of any length, so they come a stretch at a time.
 */
final class ZstdDecoder extends Decoder {
  /** More than our frames, so that a full buffer never hides one's checksum. */
  private static final int PLAIN_BYTES = ZstdEncoder.FRAME_BYTES + 1;

  private static final int WINDOW_BYTES = 32 << 10;

  private static final int STAGING_BYTES = 16 << 10;

  private final ZstdDecompressCtx context = new ZstdDecompressCtx();

  /** The library streams only between direct buffers. */
  private final ByteBuffer memory = Platform.allocateDirectBuffer(PLAIN_BYTES + STAGING_BYTES);

  private final ByteBuffer plain = memory.slice(0, PLAIN_BYTES).limit(0);
  private final ByteBuffer staging = memory.slice(PLAIN_BYTES, STAGING_BYTES);
  private boolean inFrame;
  private boolean isClosed;

  @Override
  public void reset() {
    plain.limit(0);
    if (inFrame) {
      context.reset();
      inFrame = false;
    }
  }

  @Override
  public synchronized int decode(StoredBytes block) throws IOException {
    if (isClosed) {
      throw new IOException("the zstd context is closed");
    }
    if (!plain.hasRemaining()) {
      fill(block);
    }
    int length = Math.min(plain.remaining(), WINDOW_BYTES);
    plain.get(windowOf(length), 0, length);
    return length;
  }

  private void fill(StoredBytes block) throws IOException {
    plain.clear();
    while (inFrame ? plain.hasRemaining() : plain.position() == 0 && block.remaining() > 0) {
      if (block.remaining() > 0) {
        feed(block.part());
      } else {
        int before = plain.position();
        decompress(staging.limit(0));
        if (inFrame && plain.position() == before) {
          throw new IOException("a zstd frame is cut short");
        }
      }
    }
    plain.flip();
  }

  private void feed(ByteBuffer part) throws IOException {
    if (part.isDirect()) {
      decompress(part);
      return;
    }
    int count = Math.min(part.remaining(), STAGING_BYTES);
    decompress(staging.clear().put(0, part, part.position(), count).limit(count));
    part.position(part.position() + staging.position());
  }

  private void decompress(ByteBuffer stored) throws IOException {
    // So that a failure, too, is followed by a reset.
    inFrame = true;
    try {
      inFrame = !context.decompressDirectByteBufferStream(plain, stored);
    } catch (ZstdException e) {
      throw new IOException("a zstd frame does not decompress: " + e.getMessage(), e);
    }
  }

  /** A thread that feeds a Python worker may outlive its task, and must not touch freed memory. */
  @Override
  public synchronized void close() {
    isClosed = true;
    context.close();
    StorageUtils.dispose(memory);
  }
}
