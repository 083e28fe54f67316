package io.rdmashuffle.spark.executor;

import io.rdmashuffle.spark.compat.DriverRpc;
import io.rdmashuffle.spark.compat.Loggers;
import io.rdmashuffle.spark.compat.SparkSettings;
import io.rdmashuffle.spark.discovery.ExecutorLocator;
import io.rdmashuffle.spark.discovery.ServiceLocator;
import io.rdmashuffle.spark.discovery.ServiceQuestion;
import io.rdmashuffle.spark.fetch.FetchRouter;
import io.rdmashuffle.spark.fetch.RdmaBlockStoreClient;
import io.rdmashuffle.spark.fetch.RouteRule;
import io.rdmashuffle.spark.fetch.Trust;
import io.rdmashuffle.spark.format.Compression;
import io.rdmashuffle.spark.read.ReadRange;
import io.rdmashuffle.spark.read.Readers;
import io.rdmashuffle.spark.report.ExecutorStats;
import io.rdmashuffle.spark.report.RdmaMetrics;
import io.rdmashuffle.spark.report.StatsSender;
import io.rdmashuffle.spark.write.ExposingWriter;
import io.rdmashuffle.spark.write.Writers;
import io.rdmashuffle.transport.RdmaTransport;
import io.rdmashuffle.transport.Threads;
import io.rdmashuffle.transport.api.Credentials;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Incidents;
import io.rdmashuffle.transport.api.MapOutputStore;
import io.rdmashuffle.transport.api.RdmaPolicy;
import io.rdmashuffle.transport.api.Status;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.function.Function;
import org.apache.spark.SecurityManager;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.network.netty.SparkTransportConf;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;
import scala.Option;

/** Everything that runs inside an executor, started and wired together. */
public final class ExecutorSide implements AutoCloseable {
  private final SparkEnv env;
  private final RdmaPolicy policy;
  private final ExecutorService directoryThread = Threads.pool("rdma-directory", 1);
  private final @Nullable RdmaTransport transport;
  private final Status firstStatus;
  private final FetchRouter router;
  private final Writers writers;
  private final Readers readers;
  private final StatsSender stats;

  /** Waits for the driver and the device. */
  ExecutorSide(SparkEnv env, SparkSettings settings, IndexShuffleBlockResolver files) {
    this.env = env;
    policy = settings.policy();
    DriverRpc driver = DriverRpc.connect(env);
    Incidents incidents = new Incidents(Loggers.of(ExecutorSide.class)::warn);
    ExecutorLocator executors = new ExecutorLocator(driver, directoryThread, incidents);
    CompletableFuture<StatsSender> sender = new CompletableFuture<>();
    TransportLog log =
        new TransportLog(
            env.executorId(),
            latest -> {
              executors.publish(env.executorId(), latest);
              var unused = sender.thenAccept(StatsSender::nudge);
            });

    SecurityManager security = env.securityManager();
    Optional<Status.Down> objection =
        settings.objection(security.isEncryptionEnabled() || security.isSslRpcEnabled());
    RdmaTransport started = null;
    ServiceLocator services = null;
    try {
      if (objection.isEmpty()) {
        ServiceQuestion identity = new ServiceQuestion(executors.join(), env.conf().getAppId());
        Credentials credentials =
            identity.credentials(
                security.isAuthenticationEnabled() ? security.getSecretKey() : null);
        started =
            RdmaTransport.start(
                policy.settings(),
                settings.host(ownAddress(env)),
                credentials,
                storeOf(files),
                log);
        if (env.blockManager().externalShuffleServiceEnabled()) {
          services =
              new ServiceLocator(
                  env.blockManager().blockStoreClient(),
                  identity,
                  policy.settings().connectTimeout(),
                  incidents);
        }
      }
    } catch (IOException e) {
      incidents.report("Can't join the driver's list of RDMA addresses", e);
      objection =
          Optional.of(
              new Status.Down(
                  FallbackReason.DRIVER_UNREACHABLE,
                  "the driver did not answer (" + e.getMessage() + ")."));
    }
    objection.ifPresent(log::onStatus);
    transport = started;
    firstStatus = started == null ? objection.orElseThrow() : started.status();

    RdmaMetrics metrics = new RdmaMetrics(transport, incidents);
    Trust trust = new Trust(policy.settings().verifyFraction());
    router =
        new FetchRouter(
            transport,
            new RouteRule(this::status, trust, executors, services),
            trust,
            metrics,
            incidents,
            SparkTransportConf.fromSparkConf(
                env.conf(), "shuffle", 0, Option.empty(), Option.empty()));
    Compression compression = Compression.of(env.conf());
    writers = new Writers(env, files, policy.settings().writer(), compression, metrics);
    readers = new Readers(env, files, policy.settings().reader(), compression, metrics);
    stats =
        new StatsSender(
            driver, () -> ExecutorStats.of(env.executorId(), status(), metrics.values()));
    sender.complete(stats);
    env.metricsSystem().registerSource(metrics);
  }

  private static MapOutputStore storeOf(IndexShuffleBlockResolver files) {
    return (shuffleId, mapId) ->
        new MapOutputStore.OutputFiles(
            files.getDataFile(shuffleId, mapId).toPath(),
            files.getIndexFile(shuffleId, mapId, Option.empty()).toPath());
  }

  private static InetAddress ownAddress(SparkEnv env) {
    try {
      return InetAddress.getByName(env.blockManager().blockManagerId().host());
    } catch (UnknownHostException e) {
      // It is only a preference.
      return InetAddress.getLoopbackAddress();
    }
  }

  private Status status() {
    return transport == null ? firstStatus : transport.status();
  }

  /** Fails a task with the reason for which the driver is stopping the application. */
  void checkRequirement() {
    policy.enforce("executor " + env.executorId(), firstStatus);
  }

  /** {@code stock} is the stock manager's {@code getWriter} for this task. */
  public <K, V> ShuffleWriter<K, V> newWriter(
      BaseShuffleHandle<K, V, ?> handle,
      long mapId,
      TaskContext task,
      ShuffleWriteMetricsReporter metrics,
      Function<ShuffleHandle, ShuffleWriter<K, V>> stock) {
    return new ExposingWriter<>(
        writers.open(handle, mapId, task, metrics, stock), () -> expose(handle.shuffleId(), mapId));
  }

  public <K, C> ShuffleReader<K, C> newReader(
      BaseShuffleHandle<K, Object, C> handle,
      ReadRange range,
      TaskContext task,
      ShuffleReadMetricsReporter metrics) {
    return readers.open(handle.dependency(), range, newClient(task), task, metrics);
  }

  /** Its fetches end with the task. */
  private RdmaBlockStoreClient newClient(TaskContext task) {
    RdmaBlockStoreClient client =
        new RdmaBlockStoreClient(router, env.blockManager().blockStoreClient());
    task.addTaskCompletionListener(
        (TaskCompletionListener)
            finished -> {
              client.close();
              stats.nudge();
            });
    return client;
  }

  private void expose(int shuffleId, long mapId) {
    // In local mode nobody could ever read it.
    if (transport != null && !env.blockManager().blockManagerId().isDriver()) {
      transport.expose(shuffleId, mapId);
    }
    stats.nudge();
  }

  public void remove(int shuffleId) {
    readers.forget(shuffleId);
    if (transport != null) {
      transport.remove(shuffleId);
      stats.nudge();
    }
  }

  @Override
  public void close() {
    stats.close();
    if (transport != null) {
      transport.close();
    }
    router.close();
    readers.close();
    directoryThread.shutdown();
  }
}
