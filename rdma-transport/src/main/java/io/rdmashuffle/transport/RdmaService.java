package io.rdmashuffle.transport;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.transport.api.Counter;
import io.rdmashuffle.transport.api.Credentials;
import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Host;
import io.rdmashuffle.transport.api.Incidents;
import io.rdmashuffle.transport.api.Key;
import io.rdmashuffle.transport.api.MapOutputStore;
import io.rdmashuffle.transport.api.RdmaPolicy;
import io.rdmashuffle.transport.api.Settings;
import io.rdmashuffle.transport.api.Sizes;
import io.rdmashuffle.transport.api.Status;
import io.rdmashuffle.transport.api.TransportListener;
import io.rdmashuffle.transport.api.UnavailableException;
import io.rdmashuffle.transport.api.Version;
import io.rdmashuffle.transport.memory.MemoryPlan;
import io.rdmashuffle.transport.memory.PinBudget;
import io.rdmashuffle.transport.memory.ProcessLimits;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Serves many applications from a host that outlives them. From its first reader until its end,
 * each has its own protection domain, queues and threads, so that none can read another's output,
 * fill its queues or stall it on a slow file. They share the pin budget and the buffer pool. For
 * any thread.
 */
public final class RdmaService implements AutoCloseable {
  /** Twice as long as a {@link ServiceEndpointCache} trusts an answer. */
  private static final int IDLE_LEASES = 20;

  private final Settings settings;
  private final Host host;
  private final Consumer<String> log;
  private final Incidents.Log warnings;
  private final Incidents incidents;
  private final ScheduledExecutorService thread =
      new ScheduledThreadPoolExecutor(1, Threads.named("rdma-service"));
  private final Map<String, Application> applications = new HashMap<>();
  private final Incarnation.@Nullable Allotment allotment;
  private final long maxApplications;
  private final Status firstStatus;

  private RdmaService(Settings settings, Host host, Consumer<String> log, Incidents.Log warnings) {
    this.warnings = warnings;
    incidents = new Incidents(warnings);
    this.settings = settings;
    this.host = host;
    this.log = log;
    MemoryPlan whole;
    try {
      whole = MemoryPlan.derive(settings, host, ProcessLimits.ofThisProcess());
    } catch (UnavailableException e) {
      allotment = null;
      maxApplications = 0;
      firstStatus = e.status();
      return;
    }
    whole.cuts().forEach(cut -> warnings.warn(cut, null));
    MemoryPlan part = whole.partForOneApplication();
    allotment =
        new Incarnation.Allotment(
            part, new PinBudget(whole.pinBudgetBytes(), whole.mapBudgetBytes(), host.idleTime()));
    maxApplications = whole.poolBytes() / part.poolBytes();
    firstStatus = probe();
  }

  /**
   * Tries the device, and logs the outcome.
   *
   * @throws IllegalStateException if RDMA is required, and can't start
   */
  public static RdmaService start(
      RdmaPolicy policy, Host host, Consumer<String> log, Incidents.Log warnings) {
    RdmaService service = new RdmaService(policy.settings(), host, log, warnings);
    policy.enforce("the shuffle service", service.firstStatus);
    if (service.firstStatus instanceof Status.Up up) {
      log.accept(
          "RDMA is on for the shuffle service: device %s at %s, %s of buffers for each of up to %d applications, and up to %s of map output pinned. %s This is RDMA Shuffle %s."
              .formatted(
                  up.device(),
                  up.endpoint().address().getHostAddress(),
                  Sizes.format(up.poolBytes()),
                  service.maxApplications,
                  Sizes.format(up.pinBudgetBytes()),
                  up.remarks(),
                  Version.NUMBER));
    } else if (service.firstStatus instanceof Status.Down down) {
      log.accept(
          "RDMA is off for the shuffle service, using TCP: %s This is RDMA Shuffle %s."
              .formatted(down.explanation(), Version.NUMBER));
    }
    long period = host.lease().toNanos() / 4;
    Runnable sweep = service.incidents.guard("Can't release idle applications", service::sweep);
    var unused = service.thread.scheduleWithFixedDelay(sweep, period, period, TimeUnit.NANOSECONDS);
    return service;
  }

  /**
   * Serves the application, if that has not begun, and gives the answer for a reader's {@link
   * ServiceEndpointCache}. The caller must have checked that the reader belongs to it. Never
   * blocks.
   */
  public CompletableFuture<byte[]> admit(Credentials credentials, MapOutputStore store) {
    return CompletableFuture.supplyAsync(
        () -> ServiceEndpointCache.answer(statusOf(credentials, store)), thread);
  }

  /** Gives back all that the application holds. Never blocks. */
  public void release(String applicationId) {
    if (!thread.isShutdown()) {
      thread.execute(
          incidents.guard(
              "Can't release an application", () -> end(applicationId, "it has ended")));
    }
  }

  private Status probe() {
    byte[] secret = new byte[32];
    new SecureRandom().nextBytes(secret);

    try (RdmaTransport probe =
        RdmaTransport.start(
            settings,
            host,
            new Credentials("", secret),
            MapOutputStore.EMPTY,
            allotment,
            new Log("", line -> {}, warnings))) {
      return probe.status();
    }
  }

  private Status statusOf(Credentials credentials, MapOutputStore store) {
    if (allotment == null || firstStatus.isPermanent()) {
      return firstStatus;
    }
    String id = credentials.applicationId();
    Application known = applications.get(id);
    if (known != null && MessageDigest.isEqual(known.secret, credentials.secret())) {
      known.lastUsed = System.nanoTime();
      return known.transport.status();
    }
    end(id, "it has a new secret");
    if (applications.size() >= maxApplications) {
      idleFor(host.idleTime()).stream()
          .limit(1)
          .forEach(idle -> end(idle, "it is idle, and another needs its buffers"));
    }
    if (applications.size() >= maxApplications) {
      Status.Down full =
          new Status.Down(
              FallbackReason.MEMLOCK,
              "%d other applications hold all buffers. Raise %s."
                  .formatted(maxApplications, settings.nameOf(Key.BUFFER_POOL_SIZE)));
      new Log(id, log, warnings).onStatus(full);
      return full;
    }
    RdmaTransport transport =
        RdmaTransport.start(
            settings, host, credentials, store, allotment, new Log(id, log, warnings));
    applications.put(id, new Application(transport, credentials.secret()));
    return transport.status();
  }

  private void sweep() {
    idleFor(host.lease().multipliedBy(IDLE_LEASES)).forEach(id -> end(id, "it has long been idle"));
  }

  /** The longest idle first. */
  private List<String> idleFor(Duration time) {
    applications.values().forEach(Application::noticeUse);
    long since = System.nanoTime() - time.toNanos();
    return applications.keySet().stream()
        .filter(id -> requireNonNull(applications.get(id)).lastUsed - since < 0)
        .sorted(
            Comparator.comparingLong(id -> requireNonNull(applications.get(id)).lastUsed - since))
        .toList();
  }

  private void end(String id, String why) {
    Application application = applications.remove(id);
    if (application != null) {
      application.transport.close();
      log.accept("RDMA has released " + id + ": " + why + ".");
    }
  }

  @Override
  public void close() {
    if (!thread.isShutdown()) {
      thread.execute(
          () ->
              List.copyOf(applications.keySet()).forEach(id -> end(id, "the service is stopping")));
      Threads.finish(thread);
    }
  }

  private static final class Application {
    final RdmaTransport transport;
    final byte[] secret;
    long lastUsed = System.nanoTime();
    private long replies;

    Application(RdmaTransport transport, byte[] secret) {
      this.transport = transport;
      this.secret = secret;
    }

    /** READs can't be seen, but readers renew their leases, and each renewal is answered. */
    void noticeUse() {
      long latest = transport.counters().get(Counter.WORK_REQUESTS);
      lastUsed = latest == replies ? lastUsed : System.nanoTime();
      replies = latest;
    }
  }

  private record Log(String applicationId, Consumer<String> lines, Incidents.Log warnings)
      implements TransportListener {
    @Override
    public void onStatus(Status status) {
      if (status instanceof Status.Up up) {
        lines.accept("RDMA is serving " + applicationId + " at " + up.endpoint() + ".");
      } else if (status instanceof Status.Down down) {
        lines.accept("RDMA is off for " + applicationId + ", using TCP: " + down.explanation());
      }
    }

    @Override
    public void onFault(Endpoint peer, FallbackReason reason, String explanation) {
      throw new IllegalStateException("a service never fetches");
    }

    @Override
    public void onWarning(String message, @Nullable Throwable cause) {
      warnings.warn(applicationId.isEmpty() ? message : applicationId + ": " + message, cause);
    }
  }
}
