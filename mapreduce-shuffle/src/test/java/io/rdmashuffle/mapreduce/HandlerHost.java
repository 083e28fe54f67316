package io.rdmashuffle.mapreduce;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.ShuffleHandler;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.TypeConverter;
import org.apache.hadoop.metrics2.MetricsSource;
import org.apache.hadoop.metrics2.impl.MetricsCollectorImpl;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.server.api.ApplicationInitializationContext;

/** A shuffle handler without a NodeManager around it. It serves the files in one folder. */
public final class HandlerHost implements AutoCloseable {
  final ShuffleHandler handler;

  /** The newest handler's, which is this one. */
  private final MetricsSource metrics = DefaultMetricsSystem.instance().getSource("ShuffleMetrics");

  HandlerHost(String folder, ShuffleHandler handler) {
    this.handler = handler;
    // Frees the names for another handler in this process.
    DefaultMetricsSystem.instance().unregisterSource(ReadAheadHandler.METRICS_NAME);
    DefaultMetricsSystem.instance().unregisterSource("ShuffleMetrics");
    Configuration conf = new Configuration();
    conf.setInt(ShuffleHandler.SHUFFLE_PORT_CONFIG_KEY, 0);
    conf.setBoolean(ShuffleHandler.SHUFFLE_CONNECTION_KEEP_ALIVE_ENABLED, true);
    // Or HTTP would drop from the page cache what it has sent, and both contenders would wait for
    // the disk.
    conf.setBoolean(ShuffleHandler.SHUFFLE_MANAGE_OS_CACHE, false);
    conf.set("mapreduce.shuffle.rdma.mode", "required");
    handler.setAuxiliaryLocalPathHandler(new LocalFolder(folder));
    handler.init(conf);
    handler.start();
  }

  /**
   * For bin/benchmark. Each line of input is a job, and is answered with the address of a new
   * handler, which has nothing of that job cached or registered.
   */
  public static void main(String[] arguments) throws IOException {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    String job = input.readLine();
    while (job != null) {
      try (HandlerHost host = new HandlerHost(arguments[0], new RdmaShuffleHandler())) {
        host.addJob(JobID.forName(job));
        System.out.println(host.address());
        job = input.readLine();
      }
    }
  }

  /** Its user is "user", and its secret is its id. */
  void addJob(JobID job) throws IOException {
    addJob(job, "user");
  }

  void addJob(JobID job, String user) throws IOException {
    handler.initializeApplication(
        new ApplicationInitializationContext(
            user,
            TypeConverter.toYarn(job).getAppId(),
            ShuffleHandler.serializeServiceData(
                new Token<>(new byte[0], job.toString().getBytes(UTF_8), new Text(), new Text()))));
  }

  String address() throws IOException {
    return "localhost:" + ShuffleHandler.deserializeMetaData(handler.getMetaData());
  }

  /** As Hadoop publishes them. */
  Map<String, Long> metrics() {
    MetricsCollectorImpl collector = new MetricsCollectorImpl();
    metrics.getMetrics(collector, true);
    Map<String, Long> values = new HashMap<>();
    collector
        .getRecords()
        .get(0)
        .metrics()
        .forEach(metric -> values.put(metric.name(), metric.value().longValue()));
    return values;
  }

  @Override
  public void close() {
    handler.stop();
  }
}
