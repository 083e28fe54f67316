package io.rdmashuffle.doctor.estimate;

/**
 * What one log says.
 *
 * @param busySeconds the time in which any of its stages ran
 * @param note what limits its saving, or empty
 */
record Application(
    String id,
    String name,
    String log,
    boolean isFinished,
    Use use,
    double busySeconds,
    Work work,
    Saving saving,
    MemoryAdvice memory,
    String note) {
  /** In which of its shuffles the plugin was on. */
  enum Use {
    NONE,
    SOME,
    ALL
  }
}
