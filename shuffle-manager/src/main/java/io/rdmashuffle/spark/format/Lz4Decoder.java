package io.rdmashuffle.spark.format;

import static io.rdmashuffle.spark.format.Lz4Frame.HEADER_BYTES;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import net.jpountz.lz4.LZ4Exception;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4SafeDecompressor;

/** A window is one {@link Lz4Frame}, whose hash has been checked. */
final class Lz4Decoder extends Decoder {
  /** The "fast" one reads out of bounds on bad input. */
  private static final LZ4SafeDecompressor LZ4 = LZ4Factory.fastestInstance().safeDecompressor();

  /** A byte of lz4 adds at most this many to a match's length. */
  private static final long MAX_RATIO = 255;

  private final ByteBuffer header =
      ByteBuffer.allocate(HEADER_BYTES).order(ByteOrder.LITTLE_ENDIAN);
  private byte[] gathered = new byte[0];

  @Override
  public int decode(StoredBytes block) throws IOException {
    int length = 0;
    while (length == 0 && block.remaining() > 0) {
      length = decodeFrame(block);
    }
    return length;
  }

  private int decodeFrame(StoredBytes block) throws IOException {
    check(block.remaining() >= HEADER_BYTES, "is cut short");
    block.read(header.array(), HEADER_BYTES);
    check(header.clear().getLong() == Lz4Frame.MAGIC, "does not begin as one");
    int token = Byte.toUnsignedInt(header.get());
    int method = token & ~Lz4Frame.LEVEL_MASK;
    int stored = header.getInt();
    int plain = header.getInt();
    int hash = header.getInt();
    check(
        plain >= 0
            && plain <= 1 << (Lz4Frame.LEVEL_BASE + (token & Lz4Frame.LEVEL_MASK))
            && (method == Lz4Frame.RAW
                ? stored == plain
                : method == Lz4Frame.COMPRESSED
                    && plain <= MAX_RATIO * stored
                    && stored <= 2L * plain),
        "has an impossible header");
    check(stored <= block.remaining(), "is cut short");
    if (plain == 0) {
      check(hash == 0, "has an impossible header");
      return 0;
    }
    byte[] window = windowOf(plain);
    if (method == Lz4Frame.RAW) {
      block.read(window, plain);
    } else {
      check(decompress(block, stored, window, plain) == plain, "is shorter than its header says");
    }
    check(Lz4Frame.hash(window, plain) == hash, "fails its checksum");
    return plain;
  }

  private int decompress(StoredBytes block, int stored, byte[] window, int plain)
      throws IOException {
    ByteBuffer part = block.part();
    try {
      if (part.remaining() >= stored) {
        int start = part.position();
        part.position(start + stored);
        return LZ4.decompress(part, start, stored, ByteBuffer.wrap(window), 0, plain);
      }
      if (gathered.length < stored) {
        gathered = new byte[Math.max(stored, plain)];
      }
      block.read(gathered, stored);
      return LZ4.decompress(gathered, 0, stored, window, 0, plain);
    } catch (LZ4Exception e) {
      throw new IOException("an lz4 frame does not decompress", e);
    }
  }

  private static void check(boolean holds, String otherwise) throws IOException {
    if (!holds) {
      throw new IOException("an lz4 frame " + otherwise);
    }
  }
}
