package io.rdmashuffle.doctor.zstd;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.stream.Stream;

/**
 * Decodes one frame's compressed blocks (section 3.1.1.3.2). A sequence is some literals, and then
 * a match: a copy of earlier bytes.
 */
final class Sequences {
  /** For literals' lengths, offsets and matches' lengths, as a block's tables come. */
  private static final StateTable[] PREDEFINED = {
    new StateTable(
        numbers(
            "4 3 " + "2 ".repeat(11) + "1 1 1 " + "2 ".repeat(9) + "3 2 1 1 1 1 1 -1 -1 -1 -1")),
    new StateTable(numbers("1 ".repeat(6) + "2 2 2 " + "1 ".repeat(15) + "-1 ".repeat(5))),
    new StateTable(numbers("1 4 3 " + "2 ".repeat(6) + "1 ".repeat(37) + "-1 ".repeat(7)))
  };

  private static final int[] MAX_STATE_BITS = {9, 8, 9};
  private static final Lengths LITERALS =
      new Lengths(0, "0 ".repeat(16) + "1 1 1 1 2 2 3 3 4 6 7 8 9 10 11 12 13 14 15 16");
  private static final Lengths MATCHES =
      new Lengths(3, "0 ".repeat(32) + "1 1 1 1 2 2 3 3 4 4 5 7 8 9 10 11 12 13 14 15 16");

  /** Each code stands for a range of lengths, and is followed by so many bits. */
  private static final class Lengths {
    private final int[] bitCounts;
    private final int[] least;

    Lengths(int first, String bitCounts) {
      this.bitCounts = numbers(bitCounts);
      least = new int[this.bitCounts.length];
      for (int code = 0; code < least.length; first += 1 << this.bitCounts[code++]) {
        least[code] = first;
      }
    }

    int read(int code, BackwardBits bits) {
      return least[code] + bits.read(bitCounts[code]);
    }
  }

  private final Literals literalSource = new Literals();
  private final StateTable[] tables = PREDEFINED.clone();
  private final long[] recentDistances = {1, 4, 8};
  private final Window window;

  Sequences(Window window) {
    this.window = window;
  }

  private static int[] numbers(String text) {
    return Stream.of(text.split(" ")).mapToInt(Integer::parseInt).toArray();
  }

  /** Returns the block's plain length. */
  int decode(ByteBuffer block, byte[] plain) throws IOException {
    byte[] literals = literalSource.read(block);
    int count = block.get() & 0xff;
    if (count >= 128) {
      count = count == 255 ? 0x7f00 + block.getChar() : (count - 128) << 8 | (block.get() & 0xff);
    }
    int used = 0;
    int length = 0;
    if (count > 0) {
      readTables(block);
      BackwardBits bits = new BackwardBits(block, block.remaining());
      int[] states = {tables[0].first(bits), tables[1].first(bits), tables[2].first(bits)};
      while (count-- > 0) {
        int offsetBits = tables[1].symbolOf(states[1]);
        Format.check(offsetBits < Integer.SIZE, "an offset is too long");
        long offset = (1L << offsetBits) + bits.read(offsetBits);
        int matchLength = MATCHES.read(tables[2].symbolOf(states[2]), bits);
        int literalCount = LITERALS.read(tables[0].symbolOf(states[0]), bits);
        System.arraycopy(literals, used, plain, length, literalCount);
        used += literalCount;
        length += literalCount;
        window.repeat(plain, length, distanceOf(offset, literalCount), matchLength);
        length += matchLength;
        if (count > 0) {
          states[0] = tables[0].next(states[0], bits);
          states[2] = tables[2].next(states[2], bits);
          states[1] = tables[1].next(states[1], bits);
        }
      }
      bits.checkUsedUp();
    }
    System.arraycopy(literals, used, plain, length, literals.length - used);
    return length + literals.length - used;
  }

  private void readTables(ByteBuffer block) throws IOException {
    int modes = block.get();
    for (int i = 0; i < tables.length; i++) {
      tables[i] =
          switch (modes >> (6 - 2 * i) & 3) {
            case 0 -> PREDEFINED[i];
            case 1 -> StateTable.always(block.get() & 0xff);
            case 2 -> StateTable.read(block, MAX_STATE_BITS[i]);
            default -> tables[i];
          };
    }
  }

  /** The offsets 1 to 3 name recent distances. */
  private long distanceOf(long offset, int literalCount) {
    int place = offset > 3 ? 3 : (int) offset - (literalCount == 0 ? 0 : 1);
    long distance =
        offset > 3 ? offset - 3 : place == 3 ? recentDistances[0] - 1 : recentDistances[place];
    System.arraycopy(recentDistances, 0, recentDistances, 1, Math.min(place, 2));
    recentDistances[0] = distance;
    return distance;
  }
}
