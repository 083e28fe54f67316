package io.rdmashuffle.doctor.zstd;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** A block's bytes that repeat nothing earlier (sections 3.1.1.3.1 and 4.2). One for each frame. */
final class Literals {
  private static final int RAW = 0;
  private static final int REPEATED_BYTE = 1;
  private static final int WITH_NEW_CODE = 2;
  private static final int MAX_CODE_BITS = 11;

  /** The Huffman code, by the next bits of a stream. */
  private byte[] symbols = new byte[0];

  private byte[] codeBits = new byte[0];

  /** Takes them from the block. */
  byte[] read(ByteBuffer block) throws IOException {
    long head = block.get() & 0xff;
    int kind = (int) head & 3;
    int format = (int) head >> 2 & 3;
    boolean isCoded = kind >= WITH_NEW_CODE;
    int headBytes = isCoded ? Math.max(3, format + 2) : format % 2 == 0 ? 1 : (format + 3) / 2;
    for (int i = 1; i < headBytes; i++) {
      head |= (block.get() & 0xffL) << (8 * i);
    }
    int sizeBits = isCoded ? 4 * headBytes - 2 : 20;
    head >>= headBytes == 1 ? 3 : 4;
    byte[] literals = new byte[(int) head & ((1 << sizeBits) - 1)];
    if (kind == RAW) {
      block.get(literals);
    } else if (kind == REPEATED_BYTE) {
      Arrays.fill(literals, block.get());
    } else {
      int end = block.position() + (int) (head >> sizeBits);
      if (kind == WITH_NEW_CODE) {
        makeCode(readWeights(block));
      }
      decode(block, end, format == 0 ? 1 : 4, literals);
    }
    return literals;
  }

  private void decode(ByteBuffer block, int end, int streams, byte[] literals) throws IOException {
    Format.check(symbols.length > 0, "a block has no code for its literals");
    int[] lengths = new int[streams - 1];
    Arrays.setAll(lengths, stream -> block.getChar());
    int longest = Format.log2(symbols.length);
    int each = (literals.length + streams - 1) / streams;
    for (int stream = 0; stream < streams; stream++) {
      BackwardBits bits =
          new BackwardBits(
              block, stream < lengths.length ? lengths[stream] : end - block.position());
      for (int i = stream * each; i < Math.min(literals.length, (stream + 1) * each); i++) {
        int next = bits.peek(longest);
        literals[i] = symbols[next];
        bits.read(codeBits[next]);
      }
      bits.checkUsedUp();
    }
  }

  /** Of all symbols but the last, for which there is room. */
  private static int[] readWeights(ByteBuffer block) throws IOException {
    int head = block.get() & 0xff;
    int[] weights = new int[256];
    int count = 0;
    if (head > 127) {
      for (int pair = 0; count < head - 127; count++) {
        pair = count % 2 == 0 ? block.get() : pair << 4;
        weights[count] = pair >> 4 & 15;
      }
    } else {
      int end = block.position() + head;
      StateTable table = StateTable.read(block, 6);
      BackwardBits bits = new BackwardBits(block, end - block.position());
      int[] states = {table.first(bits), table.first(bits)};
      for (; !bits.isOverdrawn(); count++) {
        weights[count] = table.symbolOf(states[count % 2]);
        states[count % 2] = table.next(states[count % 2], bits);
      }
      weights[count] = table.symbolOf(states[count % 2]);
      count++;
    }
    return Arrays.copyOf(weights, count + 1);
  }

  private void makeCode(int[] weights) throws IOException {
    Format.check(
        Arrays.stream(weights).allMatch(weight -> weight <= MAX_CODE_BITS), "a code is too long");
    int taken = Arrays.stream(weights).map(weight -> (1 << weight) / 2).sum();
    int size = 2 * Integer.highestOneBit(taken);
    Format.check(
        Integer.bitCount(size - taken) == 1 && size <= 1 << MAX_CODE_BITS, "a code is incomplete");
    weights[weights.length - 1] = Format.log2(size - taken) + 1;
    symbols = new byte[size];
    codeBits = new byte[size];
    int at = 0;
    for (int weight = 1; at < size; weight++) {
      for (int symbol = 0; symbol < weights.length; symbol++) {
        if (weights[symbol] == weight) {
          int end = at + (1 << (weight - 1));
          Arrays.fill(symbols, at, end, (byte) symbol);
          Arrays.fill(codeBits, at, end, (byte) (Format.log2(size) + 1 - weight));
          at = end;
        }
      }
    }
  }
}
