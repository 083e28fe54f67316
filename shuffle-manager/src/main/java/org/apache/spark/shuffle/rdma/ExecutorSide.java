package org.apache.spark.shuffle.rdma;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.transport.RdmaTransport;
import io.rdmashuffle.transport.Threads;
import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Host;
import io.rdmashuffle.transport.api.MapOutputStore;
import io.rdmashuffle.transport.api.Sizes;
import io.rdmashuffle.transport.api.Status;
import io.rdmashuffle.transport.api.TransportListener;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import org.apache.spark.SecurityManager;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.network.netty.SparkTransportConf;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.util.RpcUtils;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;
import scala.reflect.ClassTag;

/** Starts the transport inside an executor, and tells the log and the driver how it fares. */
final class ExecutorSide implements TransportListener, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ExecutorSide.class);
  private static final long FAULT_LOG_NANOS = Duration.ofMinutes(1).toNanos();

  private final SparkEnv env;
  private final ExecutorService directoryThread = Threads.pool("rdma-directory", 1);
  private final Peers peers;
  private final @Nullable RdmaTransport transport;
  private final @Nullable String unmetRequirement;
  private final FetchService fetches;
  private final RdmaMetrics metrics;
  private final Reporter reporter = new Reporter(this::askDriver, this::stats);
  private volatile @Nullable Status firstStatus;
  private final Map<FallbackReason, Long> faultLoggedAt = new EnumMap<>(FallbackReason.class);
  private volatile @Nullable RpcEndpointRef driver;

  ExecutorSide(SparkEnv env, SparkSettings settings, IndexShuffleBlockResolver files) {
    this.env = env;
    peers = new Peers(this::askDriver, directoryThread);
    Optional<Status.Down> objection =
        settings.objection(
            env.securityManager().isEncryptionEnabled() || env.securityManager().isSslRpcEnabled());
    RdmaTransport started = null;
    Services services = null;
    try {
      if (objection.isEmpty()) {
        ServiceQuestion identity = new ServiceQuestion(peers.join(), env.conf().getAppId());
        started = startTransport(settings, identity, files);
        if (env.blockManager().externalShuffleServiceEnabled()) {
          services = new Services(identity, settings.transport().connectTimeout());
        }
      }
    } catch (IOException e) {
      objection =
          Optional.of(
              new Status.Down(
                  FallbackReason.LOCAL_ERROR,
                  "the driver did not answer (" + e.getMessage() + ")."));
    }
    transport = started;
    objection.ifPresent(this::onStatus);
    Status first = started == null ? objection.orElseThrow() : started.status();
    unmetRequirement =
        settings.required() && first instanceof Status.Down down
            ? DriverSide.unmetRequirement(env.executorId(), down.explanation())
            : null;
    metrics = new RdmaMetrics(transport);
    env.metricsSystem().registerSource(metrics);
    fetches =
        new FetchService(
            transport,
            first,
            peers,
            services,
            metrics,
            settings.transport().verifyFraction(),
            SparkTransportConf.fromSparkConf(
                env.conf(), "shuffle", 0, Option.empty(), Option.empty()));
    firstStatus = first;
    reporter.nudge();
  }

  private ExecutorStats stats() {
    return ExecutorStats.of(
        env.executorId(),
        transport == null ? requireNonNull(firstStatus) : transport.status(),
        metrics.values());
  }

  private RdmaTransport startTransport(
      SparkSettings settings, ServiceQuestion identity, IndexShuffleBlockResolver files) {
    SecurityManager security = env.securityManager();
    return RdmaTransport.start(
        settings.transport(),
        new Host(ownAddress(), settings.memoryAllowanceBytes(), settings.taskSlots()),
        identity.credentials(security.isAuthenticationEnabled() ? security.getSecretKey() : null),
        (shuffleId, mapId) ->
            new MapOutputStore.OutputFiles(
                files.getDataFile(shuffleId, mapId).toPath(),
                files.getIndexFile(shuffleId, mapId, Option.empty()).toPath()),
        this);
  }

  private InetAddress ownAddress() {
    try {
      return InetAddress.getByName(env.blockManager().blockManagerId().host());
    } catch (UnknownHostException e) {
      // It is only a preference.
      return InetAddress.getLoopbackAddress();
    }
  }

  private byte[] askDriver(byte[] request) throws IOException {
    try {
      RpcEndpointRef known = driver;
      if (known == null) {
        known = RpcUtils.makeDriverRef(Directory.ENDPOINT_NAME, env.conf(), env.rpcEnv());
        driver = known;
      }
      return known.askSync(request, ClassTag.<byte[]>apply(byte[].class));
    } catch (Exception e) {
      // Scala throws checked exceptions without declaring them.
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      throw new IOException(e);
    }
  }

  @Override
  public void onStatus(Status latest) {
    if (latest instanceof Status.Up up) {
      LOG.info(
          "RDMA is on for executor {}: device {} at {}, {} of buffers, and up to {} of map output"
              + " pinned. {}",
          env.executorId(),
          up.device(),
          up.endpoint(),
          Sizes.format(up.poolBytes()),
          Sizes.format(up.pinBudgetBytes()),
          up.advice());
    } else if (latest instanceof Status.Down down) {
      LOG.warn("RDMA is off on executor {}, using TCP: {}", env.executorId(), down.explanation());
    }
    peers.publish(env.executorId(), latest);
    // The first is reported when the constructor has finished.
    if (firstStatus != null) {
      reporter.nudge();
    }
  }

  @Override
  public void onFault(Endpoint peer, FallbackReason reason, String explanation) {
    long now = System.nanoTime();
    Long last = faultLoggedAt.get(reason);
    if (last == null || now - last > FAULT_LOG_NANOS) {
      faultLoggedAt.put(reason, now);
      LOG.warn(
          "RDMA to {} failed, using TCP until it works again: {}. The bytes are counted in"
              + " fallbackBytes.{}.",
          peer,
          explanation,
          reason.label());
    }
  }

  /** Fails a task with the reason for which the driver is stopping the application. */
  void checkRequirement() {
    if (unmetRequirement != null) {
      throw new IllegalStateException(unmetRequirement);
    }
  }

  BlockStoreClient newClient(TaskContext task) {
    task.addTaskCompletionListener((TaskCompletionListener) finished -> reporter.nudge());
    return new RdmaBlockStoreClient(fetches, env.blockManager().blockStoreClient());
  }

  void expose(int shuffleId, long mapId) {
    // In local mode nobody could ever read it.
    if (transport != null && !env.blockManager().blockManagerId().isDriver()) {
      transport.expose(shuffleId, mapId);
      reporter.nudge();
    }
  }

  void remove(int shuffleId) {
    if (transport != null) {
      transport.remove(shuffleId);
      reporter.nudge();
    }
  }

  @Override
  public void close() {
    reporter.close();
    if (transport != null) {
      transport.close();
    }
    fetches.close();
    directoryThread.shutdown();
  }
}
