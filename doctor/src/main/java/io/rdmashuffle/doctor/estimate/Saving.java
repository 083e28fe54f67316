package io.rdmashuffle.doctor.estimate;

import io.rdmashuffle.doctor.estimate.Prospect.Reach;

/**
 * What the plugin would save. docs/estimate.md gives the rule, and its error.
 *
 * @param low seconds of task time, likely from this to {@code high}, and at most {@code most}
 * @param fewestBytes of those written, likely from this to {@code mostBytes}
 */
record Saving(double low, double high, double most, long fewestBytes, long mostBytes) {
  static final Saving NONE = new Saving(0, 0, 0, 0, 0);

  /**
   * What a stage's blocks hold: SQL's rows or else an RDD's records, under zstd or a faster codec.
   */
  record Content(boolean writesRows, boolean readsRows, boolean isZstd) {}

  // Spark times neither encoding records nor decoding them, so these stand for that work.
  private static final double SECONDS_PER_ROW = 0.06e-6;
  private static final double SECONDS_PER_BYTE = 1.5e-9;
  private static final double SECONDS_PER_ZSTD_BYTE = 7.5e-9;
  private static final double SECONDS_PER_BLOCK = 50e-6;

  /** If the stage sorts an RDD's records by key, which a log does not tell. */
  private static final double MOST_PER_RECORD = 0.3e-6;

  /** No benchmark job has saved more. */
  private static final double MOST_OF_BUSY_TIME = 2 / 3.0;

  /** Wider rows are mostly text, which packing does not shrink. */
  private static final int NARROW_ROW_BYTES = 64;

  static Saving of(Work work, Reach reach, Content content) {
    if (reach == Reach.NOTHING) {
      return NONE;
    }
    // A wait may be for a disk, or for a link that is full already.
    double wait = Math.min(work.waitSeconds(), work.taskSeconds());
    double typical = SECONDS_PER_BLOCK * (double) work.remoteBlocks();
    double hoped = typical;
    long packed = 0;
    if (reach == Reach.EVERYTHING) {
      packed = content.writesRows ? work.bytesWritten() : 0;
      long rows =
          (content.writesRows ? work.recordsWritten() : 0)
              + (content.readsRows ? work.recordsRead() : 0);
      long rowBytes = packed + (content.readsRows ? work.bytesRead() : 0);
      double perByte = content.isZstd ? SECONDS_PER_ZSTD_BYTE : SECONDS_PER_BYTE;
      typical =
          work.writeSeconds()
              + SECONDS_PER_BLOCK * (double) work.blocksRead()
              + SECONDS_PER_ROW * (double) rows
              + perByte * (double) rowBytes;
      hoped =
          typical
              + MOST_PER_RECORD * (double) (work.records() - rows)
              + perByte * (double) (work.bytesWritten() + work.bytesRead() - rowBytes);
    }
    double limit = MOST_OF_BUSY_TIME * (work.taskSeconds() - wait);
    // zstd may have found all that packing finds.
    boolean shrinks = !content.isZstd && packed <= NARROW_ROW_BYTES * work.recordsWritten();
    return new Saving(
        Math.min(typical, limit) / 2,
        Math.min(1.5 * hoped, limit) + wait / 2,
        Math.min(3 * hoped, limit) + wait,
        shrinks ? packed / 4 : 0,
        packed / 3 * 2);
  }

  Saving plus(Saving more) {
    return new Saving(
        low + more.low,
        high + more.high,
        most + more.most,
        fewestBytes + more.fewestBytes,
        mostBytes + more.mostBytes);
  }
}
