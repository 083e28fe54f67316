package io.rdmashuffle.doctor;

import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the entries of spark.jars that name no file on this host. */
final class JarChecks {
  private static final String GLOB = ".*[*?\\[{].*";

  private JarChecks() {}

  /** Those on other file systems are taken on trust. */
  static List<String> missingIn(String list) {
    return Stream.of(list.split(","))
        .map(String::strip)
        .filter(entry -> !entry.isEmpty())
        .filter(entry -> localPath(entry).filter(path -> !exists(path)).isPresent())
        .toList();
  }

  /** As Spark resolves it: what is no URI is a path. */
  private static Optional<Path> localPath(String entry) {
    try {
      URI uri = new URI(entry);
      if (uri.getScheme() == null) {
        return Optional.of(Path.of(uri.getFragment() == null ? entry : uri.getPath()));
      }
      return Optional.ofNullable(uri.getPath())
          .filter(path -> uri.getScheme().matches("file|local"))
          .map(Path::of);
    } catch (URISyntaxException e) {
      return Optional.of(Path.of(entry)).filter(path -> !entry.matches("\\w+:/.*"));
    }
  }

  private static boolean exists(Path path) {
    Path folder = path.toAbsolutePath().getParent();
    if (folder == null || !path.toString().matches(GLOB)) {
      return Files.exists(path);
    }
    try (DirectoryStream<Path> matches =
        Files.newDirectoryStream(folder, String.valueOf(path.getFileName()))) {
      return matches.iterator().hasNext();
    } catch (IOException e) {
      return folder.toString().matches(GLOB);
    }
  }
}
