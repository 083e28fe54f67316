package io.rdmashuffle.transport.protocol;

import java.net.ProtocolException;
import java.nio.ByteBuffer;

/**
 * Where a reader can READ a map output, and its offsets.
 *
 * <pre>
 * address:8 key:4 lengthBytes:8 pageAddress:8 pageKey:4 pageNumber:4 columns:4 column:4 partitions:4
 * </pre>
 *
 * A page of the offset table is {@code partitions + 1} rows of {@code columns} longs. Row p holds
 * where partition p starts in each of the page's map outputs, {@linkplain #seal sealed}.
 */
public record Location(
    long address,
    int key,
    long lengthBytes,
    long pageAddress,
    int pageKey,
    int pageNumber,
    int columns,
    int column,
    int partitions) {
  /** Not exposed, or not there at all: ask for a push. */
  public static final Location UNEXPOSED = new Location(0, 0, 0, 0, 0, 0, 0, 0, 0);

  public static final int MAX_PAGE_WORDS = 1 << 25;
  static final int BYTES = 48;

  // Inverses, modulo 2^64. Any power of two times the first is at least 2^55 from zero.
  private static final long SPREAD = 0x9e3779b97f4a7c15L;
  private static final long GATHER = 0xf1de83e19937733dL;

  public boolean isExposed() {
    return address != 0;
  }

  /** Which long of the page holds this output's offset in that row. */
  public int wordOf(int row) {
    return row * columns + column;
  }

  /**
   * What the table holds for an offset. It takes no more room than the offset, yet can be checked.
   */
  public long seal(int row, long offset) {
    return (offset * GATHER) ^ saltOf(row);
  }

  /** The offset, or -1 if a bit of the word has flipped, or it is that of another row or output. */
  public long unseal(int row, long word) {
    long offset = (word ^ saltOf(row)) * SPREAD;
    return offset >= 0 && offset <= lengthBytes ? offset : -1;
  }

  private long saltOf(int row) {
    long mixed = (address * SPREAD + row) * SPREAD;
    return mixed ^ (mixed >>> 32);
  }

  void encode(ByteBuffer out) {
    out.putLong(address).putInt(key).putLong(lengthBytes).putLong(pageAddress).putInt(pageKey);
    out.putInt(pageNumber).putInt(columns).putInt(column).putInt(partitions);
  }

  static Location decode(ByteBuffer in) throws ProtocolException {
    Location at =
        new Location(
            in.getLong(),
            in.getInt(),
            in.getLong(),
            in.getLong(),
            in.getInt(),
            in.getInt(),
            in.getInt(),
            in.getInt(),
            in.getInt());
    if (!at.isExposed()) {
      return UNEXPOSED;
    }
    Rules.check(
        at.lengthBytes > 0
            && at.partitions > 0
            && at.column >= 0
            && at.column < at.columns
            && (at.partitions + 1L) * at.columns <= MAX_PAGE_WORDS,
        "a location is out of range");
    return at;
  }
}
