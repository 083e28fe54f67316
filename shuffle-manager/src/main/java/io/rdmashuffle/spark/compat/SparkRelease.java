package io.rdmashuffle.spark.compat;

import io.rdmashuffle.transport.api.Releases;
import java.util.List;
import java.util.Optional;
import org.apache.spark.package$;

/** The Spark that this process runs. */
public final class SparkRelease {
  private static final String VERSION = package$.MODULE$.SPARK_VERSION();
  private static final Releases SUPPORTED =
      new Releases("Spark", List.of("3.5", "4.0", "4.1", "4.2", "4.3"));

  private SparkRelease() {}

  /** Why we must leave everything to this Spark, if we must. */
  public static Optional<String> objection() {
    return SUPPORTED.objectionTo(VERSION);
  }

  static boolean is3() {
    return VERSION.startsWith("3.");
  }
}
