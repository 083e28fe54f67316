package io.rdmashuffle.doctor.zstd;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * A table of finite state entropy (section 4.1). Each state names a symbol, and leads to another.
 */
final class StateTable {
  /** In place of a symbol's number of states: it is rarer than one state stands for. */
  private static final int RARE = -1;

  private final int stateBits;
  private final int[] symbols;
  private final int[] bitsToRead;
  private final int[] baselines;

  /** The shares add up to a power of two. */
  StateTable(int... shares) {
    int size = Arrays.stream(shares).map(Math::abs).sum();
    stateBits = Format.log2(size);
    symbols = new int[size];
    bitsToRead = new int[size];
    baselines = new int[size];
    int firstRare = size;
    for (int symbol = 0; symbol < shares.length; symbol++) {
      if (shares[symbol] == RARE) {
        symbols[--firstRare] = symbol;
      }
    }
    int state = 0;
    for (int symbol = 0; symbol < shares.length; symbol++) {
      for (int i = 0; i < shares[symbol]; i++) {
        symbols[state] = symbol;
        do {
          state = (state + size / 2 + size / 8 + 3) % size;
        } while (state >= firstRare);
      }
    }
    int[] ranks = Arrays.stream(shares).map(Math::abs).toArray();
    for (state = 0; state < size; state++) {
      int rank = ranks[symbols[state]]++;
      bitsToRead[state] = stateBits - Format.log2(rank);
      baselines[state] = (rank << bitsToRead[state]) - size;
    }
  }

  static StateTable always(int symbol) {
    int[] shares = new int[symbol + 1];
    shares[symbol] = 1;
    return new StateTable(shares);
  }

  /** Takes a table's description from the block. */
  static StateTable read(ByteBuffer block, int maxStateBits) throws IOException {
    ByteBuffer words = block.duplicate().order(block.order()).clear();
    int bit = 8 * block.position();
    int stateBits = 5 + (bitsAt(words, bit) & 15);
    bit += 4;
    Format.check(stateBits <= maxStateBits, "a table is too large");
    int[] shares = new int[256];
    int symbol = 0;
    for (int left = 1 << stateBits; left > 0; ) {
      // The smallest values take a bit less.
      int half = Integer.highestOneBit(left + 1);
      int shortValues = 2 * half - 2 - left;
      int value = bitsAt(words, bit) & (2 * half - 1);
      bit += Format.log2(half);
      if (value % half < shortValues) {
        value %= half;
      } else {
        value -= value >= half ? shortValues : 0;
        bit++;
      }
      shares[symbol++] = value - 1;
      left -= Math.abs(value - 1);
      for (int zeros = value == 1 ? 3 : 0; zeros == 3; bit += 2) {
        zeros = bitsAt(words, bit) & 3;
        symbol += zeros;
      }
    }
    block.position((bit + 7) / 8);
    return new StateTable(Arrays.copyOf(shares, symbol));
  }

  private static int bitsAt(ByteBuffer words, int bit) {
    return words.getInt(bit / 8) >>> (bit % 8);
  }

  int first(BackwardBits bits) {
    return bits.read(stateBits);
  }

  int symbolOf(int state) {
    return symbols[state];
  }

  int next(int state, BackwardBits bits) {
    return baselines[state] + bits.read(bitsToRead[state]);
  }
}
