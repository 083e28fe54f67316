package io.rdmashuffle.doctor.estimate;

/**
 * Seconds of task time that the plugin would save: likely from {@code low} to {@code high}, and at
 * most {@code most}. docs/estimate.md gives the rule, and its error.
 */
record Saving(double low, double high, double most) {
  /** What the plugin would take over. */
  enum Reach {
    SQL_ROWS,
    KRYO_RECORDS,
    FETCHES,
    NOTHING
  }

  static final Saving NONE = new Saving(0, 0, 0);

  // Spark times neither encoding rows nor decoding them, so these stand for that work.
  private static final double SECONDS_PER_RECORD = 0.1e-6;
  private static final double SECONDS_PER_BYTE = 2e-9;
  private static final double SECONDS_PER_BLOCK = 50e-6;

  /** If the stage sorts them by key, which a log does not tell. */
  private static final double MORE_PER_KRYO_RECORD = 0.4e-6;

  /** No benchmark job has saved more. */
  private static final double MOST_OF_BUSY_TIME = 2 / 3.0;

  static Saving of(Work work, Reach reach) {
    if (reach == Reach.NOTHING) {
      return NONE;
    }
    double typical = SECONDS_PER_BLOCK * (double) work.blocksRead();
    if (reach != Reach.FETCHES) {
      typical +=
          work.writeSeconds()
              + SECONDS_PER_RECORD * (double) work.records()
              + SECONDS_PER_BYTE * (double) (work.bytesWritten() + work.bytesRead());
    }
    double hoped =
        typical
            + (reach == Reach.KRYO_RECORDS ? MORE_PER_KRYO_RECORD * (double) work.records() : 0);
    // A wait may be for a disk, or for a link that is full already.
    double wait = Math.min(work.waitSeconds(), work.taskSeconds());
    double limit = MOST_OF_BUSY_TIME * (work.taskSeconds() - wait);
    return new Saving(
        Math.min(typical, limit) / 2,
        Math.min(1.5 * hoped, limit) + wait / 2,
        Math.min(3 * hoped, limit) + wait);
  }

  Saving plus(Saving more) {
    return new Saving(low + more.low, high + more.high, most + more.most);
  }
}
