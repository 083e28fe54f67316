package io.rdmashuffle.spark.service;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.rdmashuffle.spark.compat.BlockHandlers;
import io.rdmashuffle.spark.compat.SparkSettings;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.yarn.server.api.ApplicationInitializationContext;
import org.apache.hadoop.yarn.server.api.ApplicationTerminationContext;
import org.apache.hadoop.yarn.server.api.AuxiliaryService;
import org.apache.spark.network.TransportContext;
import org.apache.spark.network.crypto.AuthServerBootstrap;
import org.apache.spark.network.server.TransportServer;
import org.apache.spark.network.shuffle.AppsWithRecoveryDisabled;
import org.apache.spark.network.shuffle.ExternalBlockHandler;
import org.apache.spark.network.shuffledb.DBBackend;
import org.apache.spark.network.util.MapConfigProvider;
import org.apache.spark.network.util.TransportConf;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Spark's shuffle service for a NodeManager, which also serves over RDMA. */
public abstract class YarnService extends AuxiliaryService {
  private static final Logger LOG = LoggerFactory.getLogger(YarnService.class);

  private @Nullable ExternalBlockHandler handler;
  private @Nullable YarnSecrets secrets;
  private @Nullable TransportContext context;
  private @Nullable TransportServer server;

  protected YarnService() {
    super("spark_shuffle");
  }

  @Override
  protected void serviceInit(Configuration nodeManagers) throws Exception {
    Configuration conf = new Configuration(nodeManagers);
    URL overlay = getClass().getResource("/spark-shuffle-site.xml");
    if (overlay != null) {
      conf.addResource(overlay);
    }
    super.serviceInit(conf);
    Map<String, String> values = conf.getValByRegex("^spark\\.");
    values.replaceAll((key, value) -> value.strip());
    TransportConf transportConf = new TransportConf("shuffle", new MapConfigProvider(values));
    DBBackend backend =
        DBBackend.byName(
            conf.getTrimmed("spark.shuffle.service.db.backend", BlockHandlers.defaultDatabase()));
    if (conf.getBoolean("spark.authenticate", false)) {
      secrets = new YarnSecrets(backend, stateFolder(backend, "sparkShuffleRecovery"));
    }
    handler =
        ServiceHandler.around(
            stockHandler(transportConf, backend),
            transportConf,
            SparkSettings.configurationOf(conf.getPropsWithPrefix(SparkSettings.PREFIX)),
            secrets);
    context = new TransportContext(transportConf, handler, true);
    server =
        context.createServer(
            conf.getInt("spark.shuffle.service.port", 7337),
            secrets == null ? List.of() : List.of(new AuthServerBootstrap(transportConf, secrets)));
    String metricsName =
        conf.getTrimmed("spark.yarn.shuffle.service.metrics.namespace", "sparkShuffleService");
    DefaultMetricsSystem.instance()
        .register(
            metricsName,
            "Spark's shuffle service",
            new YarnMetrics(metricsName, handler.getAllMetrics()));
    LOG.info("Spark's shuffle service is listening on port {}.", server.getPort());
  }

  private ExternalBlockHandler stockHandler(TransportConf conf, DBBackend backend)
      throws IOException, ReflectiveOperationException {
    // The NodeManager takes each as a path or as a URI.
    String[] localDirs =
        Stream.of(getConfig().getTrimmedStrings("yarn.nodemanager.local-dirs"))
            .map(folder -> new Path(folder).toUri().getPath())
            .toArray(String[]::new);
    return BlockHandlers.create(
        conf,
        stateFolder(backend, "registeredExecutors"),
        stateFolder(backend, "sparkShuffleMergeRecovery"),
        localDirs);
  }

  /** Null unless the NodeManager recovers from restarts. */
  private @Nullable File stateFolder(DBBackend backend, String name) {
    Path root = getRecoveryPath();
    return root == null ? null : new File(root.toUri().getPath(), backend.fileName(name));
  }

  /** An application sends its bare secret, or a JSON object if it also has options. */
  @Override
  public void initializeApplication(ApplicationInitializationContext application) {
    String id = application.getApplicationId().toString();
    String secret = UTF_8.decode(application.getApplicationDataForService().duplicate()).toString();
    try {
      if (secret.startsWith("{")) {
        JsonNode options = new ObjectMapper().readTree(secret);
        secret = options.path("secret").asText();
        if (options.path("spark.yarn.shuffle.server.recovery.disabled").asBoolean()) {
          AppsWithRecoveryDisabled.disableRecoveryOfApp(id);
        }
      }
      // Or an application without authentication would be open to anyone, with the empty secret.
      if (secrets != null && !secret.isEmpty()) {
        secrets.add(id, secret);
      }
    } catch (IOException e) {
      // Not its message, which could quote the secret.
      LOG.error("Can't keep the secret of {}: {}", id, e.getClass().getName());
    }
  }

  @Override
  public void stopApplication(ApplicationTerminationContext application) {
    String id = application.getApplicationId().toString();
    try {
      if (secrets != null) {
        secrets.remove(id);
      }
    } catch (IOException e) {
      LOG.error("Can't delete the secret of {}.", id, e);
    } finally {
      // The NodeManager deletes the files.
      requireNonNull(handler).applicationRemoved(id, false);
      AppsWithRecoveryDisabled.removeApp(id);
    }
  }

  @Override
  public ByteBuffer getMetaData() {
    return ByteBuffer.allocate(0);
  }

  @Override
  protected void serviceStop() throws Exception {
    IOUtils.cleanupWithLogger(
        LOG, server, context, handler == null ? null : handler::close, secrets);
    super.serviceStop();
  }
}
