package io.rdmashuffle.transport.api;

import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The releases of an engine that an adapter supports.
 *
 * @param lines such as 3.5, which takes in 3.5.1 and a vendor's 3.5.1-amzn-0
 */
public record Releases(String engine, List<String> lines) {
  public static final Releases SPARK =
      new Releases("Spark", List.of("3.5", "4.0", "4.1", "4.2", "4.3"));

  /** The cause and the fix, unless that version is supported. */
  public Optional<String> objectionTo(String version) {
    return lines.stream().anyMatch(line -> version.matches(Pattern.quote(line) + "(\\D.*)?"))
        ? Optional.empty()
        : Optional.of(
            "%s %s is not supported. Use one of these: %s."
                .formatted(engine, version, String.join(", ", lines)));
  }
}
