package io.rdmashuffle.doctor.zstd;

import java.io.IOException;

/** What all parts of the format share. */
final class Format {
  static final int MAX_BLOCK_BYTES = 128 << 10;

  private Format() {}

  static void check(boolean condition, String otherwise) throws IOException {
    if (!condition) {
      throw new IOException("bad zstd: " + otherwise);
    }
  }

  /** Rounded down. */
  static int log2(int value) {
    return Integer.SIZE - 1 - Integer.numberOfLeadingZeros(value);
  }
}
