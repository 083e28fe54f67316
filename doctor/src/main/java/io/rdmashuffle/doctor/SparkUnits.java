package io.rdmashuffle.doctor;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Sizes and times. Spark is not here to ask, so SparkParityTest holds these to its parsers. */
public final class SparkUnits {
  private static final Pattern AMOUNT = Pattern.compile("(\\d+)([a-z]*)");
  private static final Pattern SIZE_UNIT = Pattern.compile("b?|([kmgtp])i?b?");
  private static final Map<String, ChronoUnit> TIME_UNITS =
      Map.of(
          "us",
          ChronoUnit.MICROS,
          "ms",
          ChronoUnit.MILLIS,
          "",
          ChronoUnit.SECONDS,
          "s",
          ChronoUnit.SECONDS,
          "m",
          ChronoUnit.MINUTES,
          "min",
          ChronoUnit.MINUTES,
          "h",
          ChronoUnit.HOURS,
          "d",
          ChronoUnit.DAYS);

  private SparkUnits() {}

  public static long parseBytes(String text) {
    Matcher amount = match(AMOUNT, text);
    String prefix = match(SIZE_UNIT, amount.group(2)).group(1);
    return Math.multiplyExact(
        Long.parseLong(amount.group(1)),
        1L << (prefix == null ? 0 : 10 * ("kmgtp".indexOf(prefix) + 1)));
  }

  public static Duration parseTime(String text) {
    Matcher amount = match(AMOUNT, text);
    ChronoUnit unit = TIME_UNITS.get(amount.group(2));
    if (unit == null) {
      throw new IllegalArgumentException(text);
    }
    return Duration.of(Long.parseLong(amount.group(1)), unit);
  }

  private static Matcher match(Pattern pattern, String text) {
    Matcher matcher = pattern.matcher(text.toLowerCase(Locale.ROOT));
    if (!matcher.matches()) {
      throw new IllegalArgumentException(text);
    }
    return matcher;
  }
}
