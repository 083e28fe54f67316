package io.rdmashuffle.spark.format;

import static io.rdmashuffle.spark.format.Lz4Frame.HEADER_BYTES;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import net.jpountz.lz4.LZ4Compressor;
import net.jpountz.lz4.LZ4Factory;

/**
 * Writes the very bytes that Spark's lz4 codec would, so that block sizes and plans are stock's.
 */
final class Lz4Encoder extends Encoder {
  private static final LZ4Compressor LZ4 = LZ4Factory.fastestInstance().fastCompressor();

  private final OutputStream out;
  private final int level;
  private ByteBuffer frame = ByteBuffer.allocate(0);

  Lz4Encoder(OutputStream out, int frameBytes) {
    super(frameBytes);
    this.out = out;
    int log2 = Integer.SIZE - Integer.numberOfLeadingZeros(frameBytes - 1);
    level = Math.max(0, log2 - Lz4Frame.LEVEL_BASE);
  }

  @Override
  void writeFrame(byte[] plain, int length) throws IOException {
    int mostBytes = HEADER_BYTES + LZ4.maxCompressedLength(plain.length);
    if (frame.capacity() < mostBytes) {
      frame = ByteBuffer.allocate(mostBytes).order(ByteOrder.LITTLE_ENDIAN);
    }
    int hash = Lz4Frame.hash(plain, length);
    int stored = LZ4.compress(plain, 0, length, frame.array(), HEADER_BYTES);
    if (stored < length) {
      putHeader(Lz4Frame.COMPRESSED, stored, length, hash);
      out.write(frame.array(), 0, HEADER_BYTES + stored);
    } else {
      putHeader(Lz4Frame.RAW, length, length, hash);
      out.write(frame.array(), 0, HEADER_BYTES);
      out.write(plain, 0, length);
    }
  }

  @Override
  void writeEnd() throws IOException {
    putHeader(Lz4Frame.RAW, 0, 0, 0);
    out.write(frame.array(), 0, HEADER_BYTES);
  }

  private void putHeader(int method, int storedLength, int plainLength, int hash) {
    frame.clear().putLong(Lz4Frame.MAGIC).put((byte) (method | level));
    frame.putInt(storedLength).putInt(plainLength).putInt(hash);
  }
}
