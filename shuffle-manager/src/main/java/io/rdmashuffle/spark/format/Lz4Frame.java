package io.rdmashuffle.spark.format;

import net.jpountz.xxhash.XXHash32;
import net.jpountz.xxhash.XXHashFactory;

/**
 * The frame of Spark's lz4 codec. Numbers are little-endian.
 *
 * <pre>"LZ4Block" method|level:1 storedLength:4 plainLength:4 hash:4 stored bytes</pre>
 *
 * The plain length is at most 2^(10 + level). An empty frame ends a piece, and means nothing.
 */
final class Lz4Frame {
  /** "LZ4Block". */
  static final long MAGIC = 0x6b636f6c42345a4cL;

  static final int HEADER_BYTES = 21;
  static final int RAW = 0x10;
  static final int COMPRESSED = 0x20;
  static final int LEVEL_MASK = 0x0f;
  static final int LEVEL_BASE = 10;

  private static final XXHash32 XXH32 = XXHashFactory.fastestInstance().hash32();

  private Lz4Frame() {}

  static boolean allows(long frameBytes) {
    return frameBytes >= 64 && frameBytes <= 1 << (LEVEL_BASE + LEVEL_MASK);
  }

  /** The format keeps only 28 bits. */
  static int hash(byte[] plain, int length) {
    return XXH32.hash(plain, 0, length, 0x9747b28c) & 0x0fff_ffff;
  }
}
