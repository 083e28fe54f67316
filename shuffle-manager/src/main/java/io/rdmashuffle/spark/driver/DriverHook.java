package io.rdmashuffle.spark.driver;

import io.rdmashuffle.spark.compat.Loggers;
import io.rdmashuffle.spark.compat.SparkSettings;
import io.rdmashuffle.transport.api.SparkManagers;
import java.util.Map;
import java.util.function.Function;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.slf4j.Logger;

/** Decides, for the whole application, whether the plugin has anything to do. */
public final class DriverHook implements DriverPlugin {
  private static final Logger LOG = Loggers.of(DriverHook.class);

  private final Function<Map<String, Long>, SparkListenerEvent> summarize;
  private Runnable onceBuilt = () -> {};

  /** {@code summarize} makes the event log's last event from the byte counts. */
  public DriverHook(Function<Map<String, Long>, SparkListenerEvent> summarize) {
    this.summarize = summarize;
  }

  /** Executors get the result, and act unless it is empty. */
  @Override
  public Map<String, String> init(SparkContext context, PluginContext plugin) {
    String manager = plugin.conf().get(SparkManagers.KEY, "sort");
    if (manager.equals(SparkManagers.OURS) || context.isLocal()) {
      return Map.of();
    }
    if (SparkManagers.keepsNoLocalFiles(manager)) {
      LOG.info("RdmaPlugin has nothing to do: {} keeps shuffle data on its own servers.", manager);
      return Map.of();
    }
    SparkSettings settings = SparkSettings.read(plugin.conf()).orElse(null);
    if (settings == null) {
      return Map.of();
    }
    DriverSide side = new DriverSide(context.env(), settings, summarize);
    onceBuilt = () -> side.attachTo(context);
    return Map.of("manager", manager);
  }

  /** Spark calls this when the context is all but built. */
  @Override
  public void registerMetrics(String applicationId, PluginContext plugin) {
    onceBuilt.run();
  }
}
