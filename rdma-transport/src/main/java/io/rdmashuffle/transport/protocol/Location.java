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
 * where partition p starts in each of the page's map outputs.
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

  public boolean isExposed() {
    return address != 0;
  }

  /** Which long of the page holds this output's offset in that row. */
  public int wordOf(int row) {
    return row * columns + column;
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
    Message.check(
        at.lengthBytes > 0
            && at.partitions > 0
            && at.column >= 0
            && at.column < at.columns
            && (at.partitions + 1L) * at.columns <= MAX_PAGE_WORDS,
        "a location is out of range");
    return at;
  }
}
