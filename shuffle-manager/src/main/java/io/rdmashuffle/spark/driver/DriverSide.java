package io.rdmashuffle.spark.driver;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.spark.compat.ActiveSession;
import io.rdmashuffle.spark.compat.SessionSettings;
import io.rdmashuffle.spark.compat.SparkSettings;
import io.rdmashuffle.spark.compat.TaskMail;
import io.rdmashuffle.spark.discovery.ExecutorRegistry;
import io.rdmashuffle.spark.messages.Message;
import io.rdmashuffle.spark.messages.MessageEndpoint;
import io.rdmashuffle.spark.path.EncryptionRule;
import io.rdmashuffle.spark.path.PathRule;
import io.rdmashuffle.spark.report.ClusterStats;
import io.rdmashuffle.spark.report.RdmaTab;
import io.rdmashuffle.spark.report.StageCounter;
import io.rdmashuffle.transport.Threads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkContext$;
import org.apache.spark.SparkEnv;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.apache.spark.security.CryptoStreamUtils;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.ShuffleHandle;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;

/**
 * Serves the registry, collects the figures, and stops an application that requires RDMA and can't
 * have it. Needs no device.
 */
public final class DriverSide {
  private static final Logger LOG = LoggerFactory.getLogger(DriverSide.class);
  private static final Duration CONTEXT_POLL = Duration.ofMillis(100);
  private static final int MAX_CONTEXT_POLLS = 6000;

  private final SparkEnv env;
  private final SparkSettings settings;
  private final LogEvents events;
  private final ExecutorRegistry registry = new ExecutorRegistry(this::onFailedStart);
  private final ClusterStats stats = new ClusterStats(System.currentTimeMillis());
  private final MessageEndpoint endpoint;
  private final PathRule paths;

  /** Null unless executors seal frames with no key of Spark's. */
  private final Message.@Nullable Key key;

  private final AtomicBoolean listening = new AtomicBoolean();
  private final AtomicReference<@Nullable String> stopReason = new AtomicReference<>();

  public DriverSide(
      SparkEnv env, SparkSettings settings, EncryptionRule encryption, LogEvents events) {
    this.env = env;
    this.settings = settings;
    this.events = events;
    SparkSettings.configurationOf(settings.conf()).warnings().forEach(LOG::warn);
    if (!encryption.describe().isEmpty()) {
      LOG.info("{}", encryption.describe());
    }
    paths = new PathRule(settings.conf(), encryption.sealsFrames());
    key =
        encryption.onlySealedFramesMayCross()
            ? new Message.Key(CryptoStreamUtils.createKey(settings.conf()))
            : null;
    TaskMail.openInbox();
    endpoint = MessageEndpoint.ofDriver(env, this::answer);
  }

  /** Picks its path. The first shuffle is our first sight of the context. */
  public ShuffleHandle onShuffle(BaseShuffleHandle<?, ?, ?> stock) {
    SparkContext context = stock.dependency().rdd().context();
    String reason = stopReason.get();
    if (reason != null) {
      throw new IllegalStateException(reason);
    }

    if (listening.compareAndSet(false, true)) {
      attachTo(context);
    }
    return paths.handleFor(stock, SessionSettings.of(settings, ActiveSession.settingsIn(context)));
  }

  /** Once, when the context has its UI and its event log. */
  void attachTo(SparkContext context) {
    env.metricsSystem().registerSource(stats);
    if (context.ui().isDefined()) {
      context.ui().get().attachTab(new RdmaTab(context.ui().get(), stats::snapshot));
    }
    // On a queue of its own, since the next stage's readers will soon ask for the room.
    context.listenerBus().addToQueue(new FinishedShuffles(this::announceFinished), "rdmaShuffle");
    context
        .listenerBus()
        .addToQueue(new SessionWarnings(settings.conf(), LOG::warn), "rdmaShuffle");
    context.listenerBus().addToQueue(new OlderExecutors(context), "rdmaShuffle");
    // On the event log's own thread, since an event posted as the application ends could be
    // dropped.
    Consumer<SparkListenerEvent> log =
        event -> {
          if (context.eventLogger().isDefined()) {
            context.eventLogger().get().onOtherEvent(event);
          }
        };
    context
        .listenerBus()
        .addToEventLogQueue(
            new StageCounter(stats, stage -> log.accept(events.stage().apply(stage))));
    context
        .listenerBus()
        .addToEventLogQueue(
            new SparkListener() {
              @Override
              public void onExecutorRemoved(SparkListenerExecutorRemoved removed) {
                forget(removed.executorId());
              }

              @Override
              public void onApplicationEnd(SparkListenerApplicationEnd end) {
                stats.logTotals(settings.policy().settings().verifyFraction() > 0);
                log.accept(events.roster().apply(stats.roster()));
                log.accept(events.summary().apply(stats.bytes()));
              }
            });
    // Those that left before there was a listener.
    Set<String> departed = registry.executorIds();
    env.blockManager()
        .master()
        .getMemoryStatus()
        .keysIterator()
        .foreach(live -> departed.remove(live.executorId()));
    departed.forEach(this::forget);
  }

  private void forget(String executorId) {
    registry.remove(executorId);
    stats.remove(executorId);
    endpoint.forget(executorId);
  }

  private Message answer(Message message) {
    if (message instanceof Message.AskKey) {
      return requireNonNull(key);
    }
    return message instanceof Message.Report report ? stats.add(report) : registry.ask(message);
  }

  private void announceFinished(int shuffleId) {
    try {
      endpoint.tellExecutors(new Message.Finished(shuffleId));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void onFailedStart(String executorId, String explanation) {
    settings
        .policy()
        .unmetRequirement("executor " + executorId, explanation)
        .ifPresent(this::stopApplication);
  }

  /** An executor that just died of it would be relaunched for ever. */
  private void stopApplication(String reason) {
    if (stopReason.compareAndSet(null, reason)) {
      LOG.error("Stopping the application: {}", reason);
      Threads.named("rdma-stop").newThread(() -> stopContext(reason)).start();
    }
  }

  /** The context may still be under construction. */
  private void stopContext(String reason) {
    for (int polls = 0; polls < MAX_CONTEXT_POLLS && !env.isStopped(); polls++) {
      Option<SparkContext> active = SparkContext$.MODULE$.getActive();
      if (active.isDefined() && env.equals(active.get().env())) {
        for (int jobId : active.get().statusTracker().getActiveJobIds()) {
          active.get().cancelJob(jobId, "because " + reason);
        }
        active.get().stop(1);
        return;
      }
      LockSupport.parkNanos(CONTEXT_POLL.toNanos());
    }
  }
}
