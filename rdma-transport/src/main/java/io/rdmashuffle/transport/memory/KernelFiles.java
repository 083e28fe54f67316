package io.rdmashuffle.transport.memory;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;

/** Reads facts from /proc and /sys. */
public final class KernelFiles {
  private KernelFiles() {}

  /** The pattern's group in the first line that matches; empty too if the file can't be read. */
  public static Optional<String> find(Path file, String pattern) {
    try {
      return Pattern.compile(pattern, Pattern.MULTILINE)
          .matcher(Files.readString(file))
          .results()
          .map(match -> match.group(1))
          .findFirst();
    } catch (IOException e) {
      return Optional.empty();
    }
  }
}
