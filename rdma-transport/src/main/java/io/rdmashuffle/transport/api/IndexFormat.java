package io.rdmashuffle.transport.api;

/** How an index says where partitions start. It has a row for each, and then one more long. */
public enum IndexFormat {
  /** Spark's. A row is the partition's offset, and the last long is where the data ends. */
  OFFSETS(Long.BYTES),
  /** Hadoop's. A row is the offset and two lengths, and the last long is a checksum. */
  RECORDS(3 * Long.BYTES),
  /** Hadoop's index as its own data, so that a reader can fetch a row as a block. */
  RECORDS_AS_DATA(3 * Long.BYTES);

  private final int rowBytes;

  IndexFormat(int rowBytes) {
    this.rowBytes = rowBytes;
  }

  public int rowBytes() {
    return rowBytes;
  }

  public long partitions(long indexBytes) {
    return Math.max(0, indexBytes - Long.BYTES) / rowBytes;
  }

  /** Where a partition starts, or the last one ends, given the first long of that row. */
  public long offset(int row, long firstLong, long partitions, long dataBytes) {
    if (this == OFFSETS) {
      return firstLong;
    }
    if (row == partitions) {
      return dataBytes;
    }
    return this == RECORDS ? firstLong : (long) row * rowBytes;
  }
}
