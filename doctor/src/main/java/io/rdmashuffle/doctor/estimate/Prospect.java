package io.rdmashuffle.doctor.estimate;

import io.rdmashuffle.transport.api.Releases;
import io.rdmashuffle.transport.api.SparkManagers;
import io.rdmashuffle.transport.api.StockReason;
import java.util.Optional;

/**
 * How much of an application's shuffle the plugin could take over.
 *
 * @param isInstalled whether its settings name all of the plugin that it can use
 * @param note what limits it, or empty
 */
record Prospect(Reach reach, boolean isInstalled, String note) {
  enum Reach {
    EVERYTHING,
    FETCHES,
    NOTHING
  }

  private static final String DATABRICKS = "spark.databricks.clusterUsageTags.";

  /** A version that the log does not tell is empty. */
  static Prospect of(String sparkVersion, String javaVersion, LoggedSettings settings) {
    Optional<String> obstacle = obstacle(sparkVersion, javaVersion, settings);
    if (obstacle.isPresent()) {
      return new Prospect(Reach.NOTHING, false, obstacle.get());
    }
    String manager = settings.text(SparkManagers.KEY, "sort");
    boolean isOurs = manager.equals(SparkManagers.OURS);
    if (SparkManagers.keepsNoLocalFiles(manager)) {
      return new Prospect(
          Reach.NOTHING, false, "It uses " + manager + ", under which the plugin does nothing.");
    }
    if (!isOurs && !SparkManagers.isSparks(manager)) {
      return new Prospect(
          Reach.FETCHES,
          settings.text("spark.plugins", "").contains(".RdmaPlugin"),
          "It uses " + manager + ", under which only fetches get faster, and only with a card.");
    }
    StockReason reason = settings.shuffleSetup().whyStock();
    return switch (reason) {
      case NONE ->
          new Prospect(
              Reach.EVERYTHING,
              isOurs,
              settings.find(DATABRICKS + "sparkVersion").isPresent()
                  ? "The plugin has not been tested on Databricks."
                  : "");
      case CODEC, EARLY_CHECK ->
          new Prospect(
              Reach.FETCHES,
              isOurs,
              "Only fetches get faster, and only with a card: " + reason.explanation());
      // Their blocks never cross RDMA either.
      default ->
          new Prospect(Reach.NOTHING, isOurs, "Its shuffle stays Spark's: " + reason.explanation());
    };
  }

  private static Optional<String> obstacle(
      String sparkVersion, String javaVersion, LoggedSettings settings) {
    if (settings.text(DATABRICKS + "runtimeEngine", "").equalsIgnoreCase("photon")
        || settings.text(DATABRICKS + "sparkVersion", "").contains("photon")
        || settings.text(DATABRICKS + "effectiveSparkVersion", "").contains("photon")) {
      return Optional.of("It runs on Photon, which has a shuffle of its own.");
    }
    Optional<String> spark =
        sparkVersion.isEmpty() ? Optional.empty() : Releases.SPARK.objectionTo(sparkVersion);
    return spark.isEmpty() && javaVersion.matches("(1|9|1[0-6])(\\D.*)?")
        ? Optional.of("It runs on Java " + javaVersion + ", and the plugin needs Java 17 or later.")
        : spark;
  }
}
