package io.rdmashuffle.spark.service;

import static io.rdmashuffle.testing.Fabric.eventually;
import static io.rdmashuffle.testing.MapOutputs.blocks;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.rdmashuffle.spark.discovery.ExecutorRegistry;
import io.rdmashuffle.spark.discovery.ServiceLocator;
import io.rdmashuffle.spark.discovery.ServiceQuestion;
import io.rdmashuffle.spark.fetch.FetchRouter;
import io.rdmashuffle.spark.fetch.Routers;
import io.rdmashuffle.spark.report.RdmaMetrics;
import io.rdmashuffle.testing.ColdReads;
import io.rdmashuffle.testing.Fabric;
import io.rdmashuffle.testing.Isolation;
import io.rdmashuffle.testing.Isolation.Tenant;
import io.rdmashuffle.testing.Node;
import io.rdmashuffle.testing.Processes;
import io.rdmashuffle.testing.TestDevice;
import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.Incidents;
import io.rdmashuffle.transport.api.MapOutputStore;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.server.api.ApplicationInitializationContext;
import org.apache.hadoop.yarn.server.api.ApplicationTerminationContext;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.sasl.ShuffleSecretManager;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.ExecutorDiskUtils;
import org.apache.spark.network.shuffle.ExternalBlockStoreClient;
import org.apache.spark.network.shuffle.protocol.ExecutorShuffleInfo;
import org.apache.spark.network.shuffledb.DB;
import org.apache.spark.network.shuffledb.DBBackend;
import org.apache.spark.network.shuffledb.StoreVersion;
import org.apache.spark.network.util.DBProvider;
import org.apache.spark.shuffle.rdma.RdmaShuffleManager;
import org.apache.spark.shuffle.rdma.RdmaYarnShuffleService;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The service as a NodeManager drives it, and as executors reach it. */
@Tag("service")
class YarnServiceTest {

  private static final String APP = "application_1_0001";
  private static final String OTHER_APP = "application_1_0002";
  private static final String HOST = "localhost";
  private static final int PORT = 7337;
  private static final int BLOCK_BYTES = 5000;
  private static final byte[] SALT = new byte[ExecutorRegistry.SALT_BYTES];

  private final List<ExternalBlockStoreClient> clients = new ArrayList<>();
  private final List<Throwable> warnings = new ArrayList<>();
  private Fabric fabric;
  private Path folder;
  private RdmaYarnShuffleService service;

  @BeforeEach
  void openFabric() throws IOException {
    assertThat(TestDevice.isInPrivateNetwork()).isTrue();
    DefaultMetricsSystem.setMiniClusterMode(true);
    fabric = new Fabric("default");
    folder = fabric.outputs.folder();
  }

  @AfterEach
  void nothingIsLeft() throws IOException {
    clients.forEach(ExternalBlockStoreClient::close);
    service.stop();
    fabric.close();
  }

  private void start(String... settings) {
    Configuration conf = new Configuration(false);
    conf.set("spark.authenticate", "true");
    conf.set("yarn.nodemanager.local-dirs", folder + "/local");
    Stream.of(settings).map(word -> word.split("=", 2)).forEach(pair -> conf.set(pair[0], pair[1]));
    service = new RdmaYarnShuffleService();
    service.setRecoveryPath(new org.apache.hadoop.fs.Path(folder + "/recovery"));
    service.init(conf);
    service.start();
  }

  private void add(String application, String data) {
    service.initializeApplication(
        new ApplicationInitializationContext(
            "user", ApplicationId.fromString(application), UTF_8.encode(data)));
  }

  /** An application's secret is its id, backwards. */
  private static String secretOf(String application) {
    return new StringBuilder(application).reverse().toString();
  }

  private ExternalBlockStoreClient client(String application) {
    ShuffleSecretManager secrets = new ShuffleSecretManager();
    secrets.registerApp(application, secretOf(application));
    ExternalBlockStoreClient client =
        new ExternalBlockStoreClient(Routers.CONF, secrets, true, 60_000);
    client.init(application);
    clients.add(client);
    return client;
  }

  /**
   * Executor 7 of the first application, with one map output. Not Spark's default of subfolders.
   */
  private void registerExecutor(String localDir) throws IOException, InterruptedException {
    registerExecutor(localDir, BLOCK_BYTES);
  }

  private void registerExecutor(String localDir, long... blockSizes)
      throws IOException, InterruptedException {
    String[] dirs = {localDir};
    fabric.outputs.write(0, 1, blockSizes);
    MapOutputStore.OutputFiles written = fabric.outputs.find(0, 0);
    for (Map.Entry<String, Path> file :
        Map.of("data", written.data(), "index", written.index()).entrySet()) {
      Path target =
          Path.of(ExecutorDiskUtils.getFilePath(dirs, 5, "shuffle_0_0_0." + file.getKey()));
      Files.createDirectories(target.getParent());
      Files.copy(file.getValue(), target);
    }
    client(APP)
        .registerWithShuffleServer(
            HOST, PORT, "7", new ExecutorShuffleInfo(dirs, 5, RdmaShuffleManager.class.getName()));
  }

  private void startWithOutput() throws IOException, InterruptedException {
    start();
    add(APP, secretOf(APP));
    add(OTHER_APP, secretOf(OTHER_APP));
    registerExecutor(folder + "/local/" + APP);
  }

  private ServiceLocator services(String asker, String application) {
    return new ServiceLocator(
        client(asker),
        () -> new ServiceQuestion(SALT, application),
        Fabric.PATIENCE,
        new Incidents((message, cause) -> warnings.add(cause)));
  }

  private Optional<Endpoint> endpointOf(String application) {
    return services(application, application).endpointOf(HOST, PORT);
  }

  private Tenant tenant(String application) {
    return new Tenant(
        new ServiceQuestion(SALT, application).credentials(secretOf(application)),
        endpointOf(application).orElseThrow());
  }

  private ByteBuffer block() {
    return fabric.outputs.expected(blocks(0, 1, 0, 1), 0, 0, BLOCK_BYTES);
  }

  private void checkBlock(BlockStoreClient client, int partition) throws IOException {
    CompletableFuture<ManagedBuffer> fetched = new CompletableFuture<>();
    client.fetchBlocks(
        HOST,
        PORT,
        "7",
        new String[] {"shuffle_0_0_" + partition},
        new BlockFetchingListener() {
          @Override
          public void onBlockFetchSuccess(String id, ManagedBuffer block) {
            fetched.complete(block.retain());
          }

          @Override
          public void onBlockFetchFailure(String id, Throwable cause) {
            fetched.completeExceptionally(cause);
          }
        },
        null);
    assertThat(fetched).succeedsWithin(Fabric.PATIENCE);
    assertThat(fetched.join().nioByteBuffer())
        .isEqualTo(
            fabric.outputs.expected(blocks(0, 1, partition, partition + 1), 0, 0, BLOCK_BYTES));
    fetched.join().release();
  }

  /** Encryption rules out only RDMA. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void coldBlocksAreReadAheadForTcp(boolean encrypts) throws Exception {
    start("spark.network.crypto.enabled=" + encrypts);
    add(APP, secretOf(APP));
    String[] dirs = {folder + "/local/" + APP};
    registerExecutor(dirs[0], ColdReads.blockSizes());
    BlockStoreClient client = client(APP);
    ColdReads.checkThatExtentsAreRead(
        Path.of(ExecutorDiskUtils.getFilePath(dirs, 5, "shuffle_0_0_0.data")),
        partition -> checkBlock(client, partition));
  }

  @Test
  void anApplicationThatHoldsAnothersAddressAndKeyCannotReadItsOutput() throws Exception {
    startWithOutput();
    Isolation.check(tenant(APP), 7L << 40, block(), tenant(OTHER_APP));
    for (String application : List.of(APP, OTHER_APP)) {
      service.stopApplication(
          new ApplicationTerminationContext(ApplicationId.fromString(application)));
    }
    eventually(() -> assertThat(TestDevice.heldResources()).isEmpty());
  }

  @Test
  void anApplicationCanNeitherAskInAnothersNameNorRegisterAnothersFolder() throws Exception {
    startWithOutput();
    assertThat(services(OTHER_APP, APP).endpointOf(HOST, PORT)).isEmpty();
    assertThat(warnings).singleElement().asString().contains("may not read the output of");
    assertThat(TestDevice.heldResources()).isEmpty();
    assertThatThrownBy(() -> registerExecutor(folder + "/local/" + OTHER_APP))
        .hasMessageContaining(OTHER_APP);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"file://%s/local", "file:%s/local/", " /elsewhere ,\n ${site.disk}/local\n"})
  void localFoldersAreReadAsTheNodeManagerReadsThem(String folders) throws Exception {
    start("site.disk=" + folder, "yarn.nodemanager.local-dirs=" + folders.formatted(folder));
    add(APP, secretOf(APP));

    assertThatCode(() -> registerExecutor(folder + "/local/" + APP)).doesNotThrowAnyException();
    assertThatThrownBy(() -> registerExecutor(folder + "/other/" + APP))
        .hasMessageContaining("other");
  }

  @Test
  void aServiceThatEncryptsItsConnectionsOffersNoRdma() {
    start("spark.network.crypto.enabled=\n  true\n");
    add(APP, secretOf(APP));
    assertThat(endpointOf(APP)).isEmpty();
    assertThat(Processes.ourThreads()).isEmpty();
  }

  @Test
  void whatAnExecutorNoLongerAnswersForComesFromTheService() throws Exception {
    startWithOutput();
    String[] identity = {
      "application=" + APP, "secret=" + new String(SALT, UTF_8) + secretOf(APP), "readTimeout=500ms"
    };
    CompletableFuture<Void> thaw = new CompletableFuture<>();

    MapOutputStore frozen =
        (shuffleId, mapId) -> {
          thaw.join();
          throw new FileNotFoundException();
        };

    Node reader = fabric.node(identity);
    RdmaMetrics metrics = new RdmaMetrics(() -> Optional.of(reader.transport), Routers.INCIDENTS);
    try (FetchRouter router =
        Routers.of(reader, metrics, 0, "7", fabric.node(frozen, identity), services(APP, APP))) {
      checkBlock(Routers.client(router, client(APP), metrics), 0);
    } finally {
      thaw.complete(null);
    }
    assertThat(metrics.counts().byName())
        .containsEntry("rdmaBytesRead", (long) BLOCK_BYTES)
        .doesNotContainKey("tcpBytesRead");
  }

  @Test
  void aSecretThatSparksOwnServiceStoredIsRecoveredButNotOneThatOptedOut() throws IOException {
    Path stored = Files.createDirectories(folder.resolve("recovery/sparkShuffleRecovery.rdb"));
    ObjectMapper json = new ObjectMapper();
    try (DB stock =
        DBProvider.initDB(DBBackend.ROCKSDB, stored.toFile(), new StoreVersion(1, 0), json)) {
      stock.put(
          "AppCreds;{\"appId\":\"application_1_0001\"}".getBytes(UTF_8),
          json.writeValueAsBytes(ByteBuffer.wrap(secretOf(APP).getBytes(UTF_8))));
    }
    start();
    add(
        OTHER_APP,
        json.writeValueAsString(
            Map.of(
                "secret",
                secretOf(OTHER_APP),
                "spark.yarn.shuffle.server.recovery.disabled",
                true)));
    assertThat(endpointOf(OTHER_APP)).isPresent();
    service.stop();
    start();
    assertThat(endpointOf(APP)).isPresent();
    assertThat(endpointOf(OTHER_APP)).isEmpty();
  }
}
