package io.rdmashuffle.transport.verbs;

/** Picks this Java's way to C. See {@link NativeAccess} first. */
final class Jvm {
  /** A constant, so that the compiler inlines through it. */
  static final Foreign FOREIGN =
      Runtime.version().feature() == 17 ? new IncubatorForeign() : new StandardForeign();

  private Jvm() {}
}
