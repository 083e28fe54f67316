package io.rdmashuffle.transport.api;

import java.util.List;
import java.util.Locale;

/** Writes sizes for messages. */
public final class Sizes {
  private static final List<String> UNITS = List.of("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB");

  private Sizes() {}

  public static String format(long bytes) {
    int unit = Math.max(0, 63 - Long.numberOfLeadingZeros(bytes)) / 10;
    String number = String.format(Locale.ROOT, "%.1f", (double) bytes / (1L << (10 * unit)));
    return number.replace(".0", "") + " " + UNITS.get(unit);
  }
}
