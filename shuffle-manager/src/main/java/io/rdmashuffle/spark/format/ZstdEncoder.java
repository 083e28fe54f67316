package io.rdmashuffle.spark.format;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import java.io.IOException;
import java.io.OutputStream;

/**
 * Writes zstd frames with a checksum, each small enough to be checked before a row of it is used.
 */
final class ZstdEncoder extends Encoder {
  /** Large, since each frame starts with no history, yet its buffers fit G1's smallest region. */
  static final int FRAME_BYTES = 896 << 10;

  private final OutputStream out;
  private final ZstdCompressCtx context = new ZstdCompressCtx();
  private byte[] frame = new byte[0];

  ZstdEncoder(OutputStream out, int level) {
    super(FRAME_BYTES);
    this.out = out;
    context.setLevel(level).setChecksum(true);
  }

  @Override
  public boolean buffersOffHeap() {
    return true;
  }

  @Override
  void writeFrame(byte[] plain, int length) throws IOException {
    if (frame.length < Zstd.compressBound(length)) {
      frame = new byte[(int) Zstd.compressBound(plain.length)];
    }
    out.write(frame, 0, context.compressByteArray(frame, 0, frame.length, plain, 0, length));
  }

  @Override
  public void close() {
    context.close();
  }
}
