package io.rdmashuffle.doctor;

import io.rdmashuffle.transport.api.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What the doctor takes from a spark-defaults.conf. */
record ConfFile(Settings settings, Path localDir, List<Finding> findings) {
  /** With no file, or a bad one, the settings are the defaults. */
  static ConfFile read(Optional<Path> file, int javaVersion) {
    List<Finding> findings = new ArrayList<>();
    SparkProperties properties = new SparkProperties(Map.of());
    Settings settings = ConfChecks.DEFAULTS;
    if (file.isPresent()) {
      try {
        properties = SparkProperties.load(file.get());
        settings = new ConfChecks(properties, javaVersion, findings).run();
      } catch (IOException e) {
        findings.add(
            Finding.failure(
                "conf",
                "can't read " + file.get() + " (" + e + ")",
                Fixes.anywhere("Check the path, and this user's rights.")));
      } catch (IllegalArgumentException e) {
        findings.add(
            Finding.failure(
                "conf",
                String.valueOf(e.getMessage()),
                Fixes.anywhere("Correct it: applications would not start.")));
      }
    }
    // Spark expands no references in this key.
    String folders =
        properties.written().getOrDefault("spark.local.dir", System.getProperty("java.io.tmpdir"));
    return new ConfFile(settings, Path.of(folders.replaceFirst(",.*", "")), findings);
  }
}
