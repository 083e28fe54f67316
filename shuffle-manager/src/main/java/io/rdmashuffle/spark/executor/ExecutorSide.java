package io.rdmashuffle.spark.executor;

import io.rdmashuffle.spark.compat.SparkSettings;
import io.rdmashuffle.spark.discovery.ExecutorLocator;
import io.rdmashuffle.spark.discovery.ServiceLocator;
import io.rdmashuffle.spark.fetch.FetchRouter;
import io.rdmashuffle.spark.fetch.RouteRule;
import io.rdmashuffle.spark.fetch.SharedClient;
import io.rdmashuffle.spark.fetch.Trust;
import io.rdmashuffle.spark.messages.Message;
import io.rdmashuffle.spark.messages.MessageEndpoint;
import io.rdmashuffle.spark.messages.Recipient;
import io.rdmashuffle.spark.report.RdmaMetrics;
import io.rdmashuffle.spark.report.RunningTasks;
import io.rdmashuffle.spark.report.StatsSender;
import io.rdmashuffle.transport.RdmaTransport;
import io.rdmashuffle.transport.Threads;
import io.rdmashuffle.transport.api.Incidents;
import io.rdmashuffle.transport.api.MapOutputStore;
import io.rdmashuffle.transport.api.Resources;
import io.rdmashuffle.transport.api.Status;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import org.apache.spark.SparkEnv;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.slf4j.LoggerFactory;

/** An executor's transport, routes and figures, wired together. */
record ExecutorSide(
    SparkEnv env,
    SparkSettings settings,
    Recipient driver,
    BackgroundTransport transport,
    FetchRouter router,
    RunningTasks tasks,
    StatsSender stats) {
  /**
   * Waits for neither the driver nor the device, and tries neither if an obstacle rules out RDMA.
   * All that must be closed goes into {@code opened}.
   */
  static ExecutorSide open(
      SparkEnv env,
      SparkSettings settings,
      BlockStoreClient tcp,
      MapOutputStore store,
      CrossingShuffles crossing,
      Optional<Status.Down> obstacle,
      Resources opened) {
    Incidents incidents = new Incidents(LoggerFactory.getLogger(ExecutorSide.class)::warn);
    BackgroundTransport transport = new BackgroundTransport(env, settings, incidents);
    Trust trust = new Trust(settings.policy().settings().verifyFraction());
    Supplier<Status> status = () -> trust.statusGiven(transport.status());
    RdmaMetrics metrics = new RdmaMetrics(transport::get, incidents);
    MessageEndpoint endpoint =
        opened.add(
            MessageEndpoint.ofExecutor(
                env,
                news -> {
                  transport
                      .get()
                      .ifPresent(running -> running.finish(((Message.Finished) news).shuffleId()));
                  return new Message.Done();
                }));
    ExecutorService directoryThread = Threads.pool("rdma-directory", 1);
    opened.add(directoryThread::shutdown);
    ExecutorLocator executors =
        new ExecutorLocator(endpoint::askDriver, directoryThread, incidents);
    ServiceLocator services =
        env.blockManager().externalShuffleServiceEnabled()
            ? new ServiceLocator(
                tcp, transport::identity, settings.policy().settings().connectTimeout(), incidents)
            : null;
    FetchRouter router =
        opened.add(
            new FetchRouter(
                transport::get,
                new RouteRule(status, crossing::include, executors, services),
                trust,
                metrics,
                incidents,
                settings.transportConf()));
    opened.add(transport);
    AtomicBoolean hasCard = new AtomicBoolean(settings.policy().expectsCard());
    StatsSender stats =
        opened.add(
            new StatsSender(
                endpoint::askDriver,
                () ->
                    new Message.Report(
                        env.executorId(),
                        env.blockManager().blockManagerId().host(),
                        hasCard.get() || transport.status() instanceof Status.Up,
                        status.get(),
                        metrics.gauges(),
                        transport.get().map(RdmaTransport::pinAdvice).orElse(""))));
    env.metricsSystem().registerSource(metrics);
    transport.afterStart(stats::begin);
    transport.start(
        executors,
        crossing.restrict(store),
        settings.objection().or(() -> obstacle),
        new TransportLog(
            env.executorId(),
            hasCard,
            latest -> {
              executors.publish(env.executorId(), latest);
              stats.nudge();
            }));
    return new ExecutorSide(
        env,
        settings,
        endpoint::askDriver,
        transport,
        router,
        new RunningTasks(metrics, incidents),
        stats);
  }

  /**
   * Only where RDMA is required does a task wait for it, and fail with the reason for which the
   * driver is stopping the application.
   */
  void checkRequirement() {
    if (settings.policy().required()) {
      settings.policy().enforce("executor " + env.executorId(), transport.awaitFirstStatus());
    }
  }

  SharedClient.Started forSparksReader(IntPredicate shuffles) {
    return new SharedClient.Started(router, tasks, settings, shuffles);
  }

  /** An output that comes before the transport is registered when it is first asked for. */
  void expose(int shuffleId, long mapId) {
    // In local mode nobody could ever read it.
    if (!env.blockManager().blockManagerId().isDriver()) {
      transport.get().ifPresent(running -> running.expose(shuffleId, mapId));
    }
    stats.nudge();
  }

  void remove(int shuffleId) {
    transport.get().ifPresent(running -> running.remove(shuffleId));
    stats.nudge();
  }
}
