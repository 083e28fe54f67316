package io.rdmashuffle.spark.compat;

import io.rdmashuffle.transport.api.Releases;
import java.util.Optional;
import org.apache.spark.package$;

/** The Spark that this process runs. */
public final class SparkRelease {
  private static final String VERSION = package$.MODULE$.SPARK_VERSION();

  private SparkRelease() {}

  /** Why we must leave everything to this Spark, if we must. */
  public static Optional<String> objection() {
    return Releases.SPARK.objectionTo(VERSION);
  }

  static boolean is3() {
    return VERSION.startsWith("3.");
  }
}
