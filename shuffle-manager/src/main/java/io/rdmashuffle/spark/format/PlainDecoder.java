package io.rdmashuffle.spark.format;

import java.io.IOException;

/** For files that are not compressed. It copies, since a row must outlive its block. */
final class PlainDecoder extends Decoder {
  private static final int WINDOW_BYTES = 32 << 10;

  @Override
  public int decode(StoredBytes block) throws IOException {
    int length = (int) Math.min(block.remaining(), WINDOW_BYTES);
    block.read(windowOf(length), length);
    return length;
  }
}
