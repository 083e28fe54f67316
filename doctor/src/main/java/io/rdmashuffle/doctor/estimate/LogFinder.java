package io.rdmashuffle.doctor.estimate;

import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Finds the logs in files, folders and the history server's zip downloads, each log once. */
final class LogFinder {
  private static final String ROLLED = "events_(\\d{1,18})_.*";

  private final Consumer<EventLog> onLog;
  private final Consumer<Problem> onProblem;
  private final Set<String> seen = new HashSet<>();

  LogFinder(Consumer<EventLog> onLog, Consumer<Problem> onProblem) {
    this.onLog = onLog;
    this.onProblem = onProblem;
  }

  void search(Path path) {
    try {
      if (!seen.add(EventLog.nameOf(path.toRealPath()))) {
        return;
      }
      if (Files.isDirectory(path)) {
        searchFolder(path);
      } else if (nameOf(path).endsWith(".zip")) {
        try (FileSystem archive = FileSystems.newFileSystem(path)) {
          search(archive.getPath("/"));
        }
      } else {
        onLog.accept(new EventLog(path, List.of(path), nameOf(path).contains(".inprogress")));
      }
    } catch (IOException e) {
      onProblem.accept(
          new Problem(
              EventLog.nameOf(path),
              0,
              path.toString().matches("\\w+:/.*")
                  ? "only local files can be read. Copy it here first, as with hdfs dfs -get."
                  : "can't read it (" + e + ")."));
    }
  }

  private void searchFolder(Path folder) throws IOException {
    List<Path> entries;
    try (Stream<Path> all = Files.list(folder)) {
      // Hadoop keeps checksums in hidden files.
      entries = all.filter(entry -> !nameOf(entry).startsWith(".")).sorted().toList();
    }
    List<Path> parts =
        entries.stream()
            .filter(entry -> nameOf(entry).matches(ROLLED))
            .sorted(
                Comparator.comparingLong(
                        (Path part) -> Long.parseLong(nameOf(part).replaceFirst(ROLLED, "$1")))
                    .thenComparing(LogFinder::isCompacted))
            .toList();
    if (parts.isEmpty()) {
      entries.forEach(this::search);
      return;
    }
    // A compacted part stands for all before it.
    int first = parts.size() - 1;
    while (first > 0 && !isCompacted(parts.get(first))) {
      first--;
    }
    onLog.accept(
        new EventLog(
            folder,
            parts.subList(first, parts.size()),
            entries.stream().anyMatch(entry -> nameOf(entry).endsWith(".inprogress"))));
  }

  private static boolean isCompacted(Path part) {
    return nameOf(part).endsWith(".compact");
  }

  private static String nameOf(Path path) {
    return String.valueOf(path.getFileName());
  }
}
