package io.rdmashuffle.doctor.zstd;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Bits that are read from the last to the first. Zeros follow the first. */
final class BackwardBits {
  /** A read may look this far past the bytes that it needs. */
  static final int SLACK_BYTES = Long.BYTES;

  private final ByteBuffer words;
  private final int start;
  private int left;

  /** Takes so many bytes from the block. The highest bit that is set only marks the end. */
  BackwardBits(ByteBuffer block, int length) throws IOException {
    start = block.position();
    block.position(start + length);
    words = block.duplicate().order(block.order()).clear();
    int last = length > 0 ? block.get(start + length - 1) & 0xff : 0;
    Format.check(last != 0, "a stream of bits has no end mark");
    left = 8 * (length - 1) + Format.log2(last);
  }

  /** Up to 31 bits. */
  int peek(int count) {
    int from = left - count;
    long word =
        from >= 0
            ? words.getLong(start + from / 8) >>> (from % 8)
            : words.getLong(start) << Math.min(-from, Integer.SIZE);
    return (int) (word & ((1L << count) - 1));
  }

  int read(int count) {
    int value = peek(count);
    left -= count;
    return value;
  }

  boolean isOverdrawn() {
    return left < 0;
  }

  void checkUsedUp() throws IOException {
    Format.check(left == 0, "a stream of bits has the wrong length");
  }
}
