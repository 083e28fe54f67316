package io.rdmashuffle.benchmarks.jobs;

import org.jspecify.annotations.Nullable;

/** The names of those who take turns at a job. */
public final class Contenders {
  public static final String STOCK = "stock";
  static final String TUNED = "tuned stock";
  public static final String PLUGIN = "RDMA Shuffle";

  /** Stock Spark at the same work with no exchange. */
  static final String FLOOR = "floor";

  /** An earlier release of the plugin. */
  static final String BASELINE = "baseline";

  /** The plugin, in an application that encrypts nothing. */
  static final String UNENCRYPTED = "unencrypted";

  /** Stock Spark in that application, which it keeps as warm as the other. */
  static final String UNENCRYPTED_STOCK = "unencrypted stock";

  static final String COMET = "Comet";

  private Contenders() {}

  static boolean isPlugin(@Nullable String contender) {
    return PLUGIN.equals(contender) || BASELINE.equals(contender) || UNENCRYPTED.equals(contender);
  }
}
