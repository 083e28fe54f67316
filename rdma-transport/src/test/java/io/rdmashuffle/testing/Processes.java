package io.rdmashuffle.testing;

import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** What /proc says about a process. */
public final class Processes {
  private Processes() {}

  /** A number from its status file. Sizes are in KiB. */
  public static long status(long pid, String field) {
    return Long.parseLong(
        lines(pid, "status").stream()
            .filter(line -> line.startsWith(field + ":"))
            .findFirst()
            .orElseThrow()
            .replaceAll("\\D", ""));
  }

  /** Whole, where the JDK's is cut short. Empty once the process has gone. */
  public static String commandLine(long pid) {
    try {
      return Files.readString(Path.of("/proc/" + pid, "cmdline"));
    } catch (IOException e) {
      return "";
    }
  }

  /** What each open descriptor leads to. */
  public static List<String> descriptors(long pid) {
    List<String> targets = new ArrayList<>();
    for (File descriptor : requireNonNull(new File("/proc/" + pid + "/fd").listFiles())) {
      try {
        targets.add(Files.readSymbolicLink(descriptor.toPath()).toString());
      } catch (IOException e) {
        // It was closed meanwhile, like the listing's own.
      }
    }
    return targets;
  }

  /** The files that the process has open or mapped, and so keeps on disk. */
  public static List<String> heldFiles(long pid, String nameContains) {
    return Stream.concat(descriptors(pid).stream(), lines(pid, "maps").stream())
        .filter(line -> line.contains(nameContains))
        .toList();
  }

  /** The live threads of this JVM that the product started. */
  public static List<String> ourThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .map(Thread::getName)
        .filter(name -> name.startsWith("rdma-"))
        .toList();
  }

  private static List<String> lines(long pid, String file) {
    try {
      return Files.readAllLines(Path.of("/proc/" + pid, file));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
