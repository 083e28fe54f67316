package io.rdmashuffle.transport.api;

/** Spark's shuffle managers by their names, for the driver and the doctor alike. */
public final class SparkManagers {
  public static final String KEY = "spark.shuffle.manager";
  public static final String OURS = "org.apache.spark.shuffle.rdma.RdmaShuffleManager";
  public static final String OUR_PREFIX = "spark.shuffle.rdma.";

  private SparkManagers() {}

  public static boolean isSparks(String manager) {
    return manager.matches("(?i)(tungsten-)?sort")
        || manager.equals("org.apache.spark.shuffle.sort.SortShuffleManager");
  }

  /** Celeborn's and Uniffle's, also as Comet and Gluten wrap them. */
  public static boolean keepsNoLocalFiles(String manager) {
    return manager.matches("(?i).*(celeborn|uniffle|RssShuffleManager).*");
  }
}
