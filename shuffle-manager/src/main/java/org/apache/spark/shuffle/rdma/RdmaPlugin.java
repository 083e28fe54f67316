package org.apache.spark.shuffle.rdma;

import io.rdmashuffle.spark.driver.DriverHook;
import io.rdmashuffle.spark.executor.ExecutorHook;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;

/**
 * Fetches remote blocks over RDMA under another shuffle manager, such as Spark's own or Comet's.
 * Name it in {@code spark.plugins}.
 */
public final class RdmaPlugin implements SparkPlugin {
  /** Called by Spark. */
  public RdmaPlugin() {}

  @Override
  public DriverPlugin driverPlugin() {
    return new DriverHook(Summary.EVENTS);
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return new ExecutorHook();
  }
}
