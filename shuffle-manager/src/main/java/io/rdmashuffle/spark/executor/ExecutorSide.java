package io.rdmashuffle.spark.executor;

import io.rdmashuffle.spark.compat.DriverRpc;
import io.rdmashuffle.spark.compat.Loggers;
import io.rdmashuffle.spark.compat.ShuffleNews;
import io.rdmashuffle.spark.compat.SparkSettings;
import io.rdmashuffle.spark.compat.WireEncryption;
import io.rdmashuffle.spark.discovery.ExecutorLocator;
import io.rdmashuffle.spark.discovery.ServiceLocator;
import io.rdmashuffle.spark.discovery.ServiceQuestion;
import io.rdmashuffle.spark.fetch.FetchRouter;
import io.rdmashuffle.spark.fetch.RouteRule;
import io.rdmashuffle.spark.fetch.Trust;
import io.rdmashuffle.spark.report.ExecutorStats;
import io.rdmashuffle.spark.report.RdmaMetrics;
import io.rdmashuffle.spark.report.RunningTasks;
import io.rdmashuffle.spark.report.StatsSender;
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
import org.apache.spark.SecurityManager;
import org.apache.spark.SparkEnv;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.jspecify.annotations.Nullable;

/** An executor's transport, routes and figures, started and wired together. */
public abstract sealed class ExecutorSide implements AutoCloseable permits ManagerSide, PluginSide {
  final FetchRouter router;
  final RunningTasks tasks;
  final SparkSettings settings;
  final StatsSender stats;
  private final SparkEnv env;
  private final RdmaPolicy policy;
  private final ExecutorService directoryThread = Threads.pool("rdma-directory", 1);
  private final @Nullable RdmaTransport transport;
  private final Status firstStatus;

  /** Waits for the driver and the device, unless an obstacle rules out RDMA. */
  ExecutorSide(
      SparkEnv env,
      SparkSettings settings,
      BlockStoreClient tcp,
      MapOutputStore store,
      Optional<Status.Down> obstacle) {
    this.env = env;
    this.settings = settings;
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
        obstacle.or(() -> settings.objection(WireEncryption.ofExecutor(security)));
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
                policy.settings(), settings.host(ownAddress(env)), credentials, store, log);
        if (env.blockManager().externalShuffleServiceEnabled()) {
          services =
              new ServiceLocator(tcp, identity, policy.settings().connectTimeout(), incidents);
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
    tasks = new RunningTasks(driver, metrics, incidents);
    Trust trust = new Trust(policy.settings().verifyFraction());
    router =
        new FetchRouter(
            transport,
            new RouteRule(this::status, trust, executors, services),
            trust,
            metrics,
            incidents,
            settings.transportConf());
    stats =
        new StatsSender(
            driver,
            () ->
                ExecutorStats.of(
                    env.executorId(),
                    status(),
                    metrics.values(),
                    transport == null ? "" : transport.pinAdvice()));
    sender.complete(stats);
    env.metricsSystem().registerSource(metrics);
    if (started != null) {
      subscribe(started, incidents);
    }
  }

  private void subscribe(RdmaTransport running, Incidents incidents) {
    try {
      ShuffleNews.subscribe(
          env,
          shuffleId -> {
            running.finish(shuffleId);
            stats.nudge();
          });
    } catch (Exception e) {
      // Scala throws checked exceptions without declaring them.
      incidents.report(
          "Can't hear from the driver which shuffles are finished, so more may be pushed", e);
    }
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

  void expose(int shuffleId, long mapId) {
    // In local mode nobody could ever read it.
    if (transport != null && !env.blockManager().blockManagerId().isDriver()) {
      transport.expose(shuffleId, mapId);
    }
    stats.nudge();
  }

  public void remove(int shuffleId) {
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
    directoryThread.shutdown();
  }
}
