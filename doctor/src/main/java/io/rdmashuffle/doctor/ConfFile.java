package io.rdmashuffle.doctor;

import io.rdmashuffle.transport.api.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** What the doctor takes from a spark-defaults.conf. */
record ConfFile(Settings settings, List<Path> localDirs, List<Finding> findings) {
  /** With no file, or a bad one, the settings are the defaults. */
  static ConfFile read(Optional<Path> file, int javaVersion) {
    if (file.isEmpty()) {
      return ofDefaults(List.of());
    }
    try {
      return check(SparkProperties.load(file.get()), javaVersion);
    } catch (IOException e) {
      return ofDefaults(
          List.of(
              Finding.failure(
                  "conf",
                  "can't read " + file.get() + " (" + e + ")",
                  Fixes.anywhere("Check the path, and this user's rights."))));
    } catch (IllegalArgumentException e) {
      return ofDefaults(List.of(refusal(e)));
    }
  }

  /**
   * An application's settings. Its executors will say for themselves whether their Java will do.
   */
  static ConfFile of(Map<String, String> settings) {
    return check(new SparkProperties(settings), 21);
  }

  private static ConfFile ofDefaults(List<Finding> findings) {
    return new ConfFile(ConfChecks.DEFAULTS, localDirsIn(Map.of()), findings);
  }

  private static ConfFile check(SparkProperties properties, int javaVersion) {
    List<Finding> findings = new ArrayList<>();
    Settings settings = ConfChecks.DEFAULTS;
    try {
      settings = new ConfChecks(properties, javaVersion, findings).run();
    } catch (IllegalArgumentException e) {
      findings.add(refusal(e));
    }
    return new ConfFile(settings, localDirsIn(properties.written()), findings);
  }

  private static Finding refusal(IllegalArgumentException cause) {
    return Finding.failure(
        "conf",
        String.valueOf(cause.getMessage()),
        Fixes.anywhere("Correct it: applications would not start."));
  }

  /** Spark neither trims these nor expands references in them. */
  private static List<Path> localDirsIn(Map<String, String> written) {
    String folders =
        Objects.requireNonNullElse(
            System.getenv("SPARK_LOCAL_DIRS"),
            written.getOrDefault("spark.local.dir", System.getProperty("java.io.tmpdir")));
    return Stream.of(folders.split(",")).map(Path::of).toList();
  }
}
