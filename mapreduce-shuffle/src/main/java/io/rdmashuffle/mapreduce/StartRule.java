package io.rdmashuffle.mapreduce;

/**
 * Whether starting RDMA can pay. Each reducer has a new JVM, where the start takes some tenths of a
 * second of CPU. A short copy would lose that time even if the start ran in the background.
 */
final class StartRule {
  /**
   * Only the latest period sets the pace, since a new JVM begins slowly. It is a little under the
   * second between polls, at which a reducer is sure to wake.
   */
  private static final int PERIOD_MILLIS = 900;

  /** With large segments RDMA saves only about a tenth of this. */
  private static final int MIN_MILLIS_LEFT = 3000;

  private final int maps;
  private long periodStartMillis;
  private long copiedBeforePeriod;

  StartRule(int maps, long nowMillis) {
    this.maps = maps;
    periodStartMillis = nowMillis;
  }

  /** Maps that are still running count as left, so a reducer that waits for them starts too. */
  boolean muchIsLeft(long copiedMaps, long nowMillis) {
    long elapsedMillis = nowMillis - periodStartMillis;
    if (elapsedMillis < PERIOD_MILLIS) {
      return false;
    }
    long copiedInPeriod = copiedMaps - copiedBeforePeriod;
    periodStartMillis = nowMillis;
    copiedBeforePeriod = copiedMaps;
    return (maps - copiedMaps) * elapsedMillis > copiedInPeriod * MIN_MILLIS_LEFT;
  }
}
