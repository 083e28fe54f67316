package io.rdmashuffle.transport.api;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads facts from /proc and /sys. */
public final class KernelFiles {
  private KernelFiles() {}

  /** Sorted; empty too if the folder can't be read. */
  public static List<Path> list(Path folder) {
    File[] entries = folder.toFile().listFiles();
    return entries == null ? List.of() : Stream.of(entries).map(File::toPath).sorted().toList();
  }

  /** Stripped; empty too if the file can't be read, as an unused entry of a GID table can't. */
  public static String read(Path file) {
    try {
      return Files.readString(file).strip();
    } catch (IOException e) {
      return "";
    }
  }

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
