package io.rdmashuffle.benchmarks.scale;

/** Prints whether each claim holds, so that one that fails hides no later figure. */
final class Claims {
  private boolean allHold = true;

  void check(boolean holds, String claim) {
    System.out.println((holds ? "  holds: " : "  FAILS: ") + claim);
    allHold &= holds;
  }

  void exit() {
    System.exit(allHold ? 0 : 1);
  }
}
