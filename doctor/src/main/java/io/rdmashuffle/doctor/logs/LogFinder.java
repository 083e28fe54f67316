package io.rdmashuffle.doctor.logs;

import io.rdmashuffle.doctor.logs.Event.Field;
import io.rdmashuffle.doctor.logs.EventLog.Part;
import io.rdmashuffle.doctor.logs.EventLog.Source;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Finds the logs in files, folders and archives. Those in archives last until it is closed. */
public final class LogFinder implements AutoCloseable {
  /** What Hadoop, object stores and desktops leave in folders. */
  private static final String LITTER =
      "(?i)[._].*|.*\\.crc|.*_\\$folder\\$|.*Zone\\.Identifier|Thumbs\\.db|desktop\\.ini";

  private static final int MAX_NESTED_ARCHIVES = 4;

  private final Consumer<Problem> onProblem;
  private final Archives archives = new Archives();
  private final RolledParts rolled = new RolledParts();
  private final List<EventLog> whole = new ArrayList<>();
  private final Set<Path> seen = new HashSet<>();

  public LogFinder(Consumer<Problem> onProblem) {
    this.onProblem = onProblem;
  }

  /** For each application, the logs that are copies of its log, whole or not. */
  public Collection<List<EventLog>> find(List<Path> paths) {
    paths.forEach(path -> search(new Source(path, path.toString()), 0));
    Map<Object, List<EventLog>> byApplication = new LinkedHashMap<>();
    for (EventLog log : Stream.concat(whole.stream(), rolled.logs().stream()).toList()) {
      Event start =
          LogReader.find(
              log.parts().get(0).file(),
              event -> event.has(Field.APP_NAME) || event.has(Field.STAGE));
      Object identity =
          start.has(Field.APP_ID)
              ? Stream.of(Field.APP_ID, Field.APP_ATTEMPT, Field.TIMESTAMP)
                  .map(start::text)
                  .toList()
              : log;
      byApplication.computeIfAbsent(identity, first -> new ArrayList<>()).add(log);
    }
    return byApplication.values();
  }

  private void search(Source source, int nesting) {
    try {
      if (!seen.add(source.path().toRealPath())) {
        return;
      }
      if (Files.isDirectory(source.path())) {
        searchFolder(source, nesting);
      } else if (Files.isRegularFile(source.path())) {
        searchFile(source, nesting);
      } else {
        throw new IOException("it is a pipe or a device: save it to a file first");
      }
    } catch (IOException e) {
      onProblem.accept(
          new Problem(
              source.name(),
              0,
              source.name().matches("\\w+:/.*")
                  ? "only local files can be read. Copy it here first, as with hdfs dfs -get."
                  : "can't read it (" + e + ")."));
    }
  }

  private void searchFolder(Source folder, int nesting) throws IOException {
    List<Path> entries;
    try (Stream<Path> all = Files.list(folder.path())) {
      entries = all.sorted().toList();
    }
    for (Path entry : entries) {
      String name = String.valueOf(entry.getFileName());
      if (!Files.isDirectory(entry) || !name.startsWith(".")) {
        search(new Source(entry, folder.name().replaceFirst("/?$", "/") + name), nesting);
      }
    }
  }

  private void searchFile(Source file, int nesting) throws IOException {
    if (rolled.takeStatus(file) || file.fileName().matches(LITTER)) {
      return;
    }
    List<Source> contents = nesting < MAX_NESTED_ARCHIVES ? archives.open(file) : null;
    if (contents != null) {
      contents.forEach(inner -> search(inner, nesting + 1));
    } else if (!rolled.take(file) && Files.size(file.path()) > 0) {
      whole.add(
          new EventLog(
              file.name(),
              List.of(new Part(file, 0)),
              file.fileName().contains(".inprogress"),
              false));
    }
  }

  @Override
  public void close() {
    archives.close();
  }
}
