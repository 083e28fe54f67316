package io.rdmashuffle.transport;

import io.rdmashuffle.transport.api.Counters;
import io.rdmashuffle.transport.api.Credentials;
import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Host;
import io.rdmashuffle.transport.api.Incidents;
import io.rdmashuffle.transport.api.MapOutputStore;
import io.rdmashuffle.transport.api.Resources;
import io.rdmashuffle.transport.api.Settings;
import io.rdmashuffle.transport.api.Status;
import io.rdmashuffle.transport.api.UnavailableException;
import io.rdmashuffle.transport.api.Usage;
import io.rdmashuffle.transport.connection.Completions;
import io.rdmashuffle.transport.connection.ConnectionManager;
import io.rdmashuffle.transport.connection.Connections;
import io.rdmashuffle.transport.connection.Device;
import io.rdmashuffle.transport.connection.DeviceFinder;
import io.rdmashuffle.transport.connection.EventLoop;
import io.rdmashuffle.transport.connection.Mailbox;
import io.rdmashuffle.transport.connection.Receives;
import io.rdmashuffle.transport.connection.Role;
import io.rdmashuffle.transport.connection.Ticks;
import io.rdmashuffle.transport.fetch.FetchScheduler;
import io.rdmashuffle.transport.memory.ExposedShuffles;
import io.rdmashuffle.transport.memory.Exposer;
import io.rdmashuffle.transport.memory.MemoryPlan;
import io.rdmashuffle.transport.memory.PinBudget;
import io.rdmashuffle.transport.memory.ProcessLimits;
import io.rdmashuffle.transport.memory.QueueDepths;
import io.rdmashuffle.transport.memory.SlabPool;
import io.rdmashuffle.transport.protocol.Handshake;
import io.rdmashuffle.transport.serve.Server;
import io.rdmashuffle.transport.verbs.DeviceLimits;
import io.rdmashuffle.transport.verbs.Libraries;
import io.rdmashuffle.transport.verbs.VerbsException;
import io.rdmashuffle.transport.verbs.WorkRequests;
import java.io.Closeable;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.List;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;

/** The transport on one opened device, from start until it is stopped or the device fails. */
final class Incarnation {
  /** What stays the same from one incarnation to the next. */
  record Setup(
      Settings settings,
      Host host,
      Credentials credentials,
      MapOutputStore store,
      @Nullable Allotment allotment,
      Counters counters,
      Incidents incidents,
      FetchScheduler.FaultListener faultListener) {}

  /** What a service grants one application. Such an incarnation only serves. */
  record Allotment(MemoryPlan plan, PinBudget budget) {}

  final Status.Up status;
  final List<String> cuts;
  final Server server;
  final @Nullable FetchScheduler scheduler;
  private final Mailbox mailbox;
  private final Connections connections;
  private final @Nullable SlabPool receivePool;
  private final SlabPool stagingPool;
  private final PinBudget.Share budget;
  private final ExposedShuffles shuffles;
  private final Setup setup;
  private final ProcessLimits processLimits;
  private final EventLoop loop;
  private final Resources resources;

  static Incarnation open(Setup setup) throws IOException {
    try {
      Libraries.load();
    } catch (IOException e) {
      throw new UnavailableException(
          FallbackReason.NO_LIBRARY,
          e.getMessage()
              + ". Install rdma-core 28 or later (libibverbs1, librdmacm1 and ibverbs-providers).");
    }
    ProcessLimits limits = ProcessLimits.ofThisProcess();
    MemoryPlan plan =
        setup.allotment == null
            ? MemoryPlan.derive(setup.settings, setup.host, limits)
            : setup.allotment.plan;
    while (true) {
      try {
        return new Incarnation(setup, plan, limits);
      } catch (VerbsException e) {
        if (!e.isOutOfMemory()) {
          throw e;
        }
        // The limit is lower than it looked, or something else in this process has used it up.
        limits = new ProcessLimits(plan.poolBytes(), limits.cgroupSpareBytes());
        MemoryPlan smaller =
            setup.allotment == null ? MemoryPlan.derive(setup.settings, setup.host, limits) : plan;
        if (smaller.poolBytes() == plan.poolBytes()) {
          throw MemoryPlan.cannotPin(
              setup.settings, plan.poolBytes(), String.valueOf(e.getMessage()));
        }
        plan = smaller;
      }
    }
  }

  private Incarnation(Setup setup, MemoryPlan plan, ProcessLimits processLimits)
      throws IOException {
    this.setup = setup;
    this.processLimits = processLimits;
    Settings settings = setup.settings;
    Host host = setup.host;
    try (Resources opened = new Resources()) {
      Device device = opened.add(DeviceFinder.open(settings, host.address(), plan.completions()));
      DeviceLimits limits = device.limits();
      ExecutorService io = Threads.pool("rdma-io", settings.ioThreads());

      mailbox = opened.add(new Mailbox(device));
      int slabBytes = plan.slabBytes(limits);
      receivePool =
          !plan.fetches()
              ? null
              : opened.add(
                  new SlabPool(
                      device.domain(),
                      limits,
                      plan.receiveBytes(),
                      slabBytes,
                      true,
                      mailbox::wake));
      stagingPool =
          opened.add(
              new SlabPool(
                  device.domain(), limits, plan.stagingBytes(), slabBytes, false, mailbox::wake));

      Ticks ticks = new Ticks(settings);
      WorkRequests requests = opened.add(new WorkRequests());
      Receives receives =
          opened.add(
              new Receives(device, settings, plan.controlBytes(), requests, setup.incidents));

      Completions completions = opened.add(new Completions(device, receives.capacity()));
      PinBudget whole =
          setup.allotment == null
              ? new PinBudget(plan.pinBudgetBytes(), plan.mapBudgetBytes(), host.idleTime())
              : setup.allotment.budget;
      budget = opened.add(whole.join(limits.regions()));
      Exposer exposer =
          new Exposer(device.domain(), limits, budget, settings.useOdp(), setup.incidents);
      shuffles =
          new ExposedShuffles(
              exposer,
              setup.store,
              host.idleTime(),
              setup.allotment == null,
              setup.counters,
              setup.incidents);
      server =
          opened.add(
              new Server(
                  settings,
                  host,
                  mailbox,
                  io,
                  stagingPool,
                  shuffles,
                  setup.store,
                  setup.incidents));
      // Nothing waits for these threads. Each owns a share of whatever it is using, and a stalled
      // disk may hold one for ever.
      opened.add(io::shutdown);
      opened.add(shuffles);
      QueueDepths depths =
          new QueueDepths(
              Math.min(settings.sendQueueDepth(), limits.sendQueueDepth()), plan.queueBytes());
      connections =
          opened.add(
              new Connections(
                  device,
                  depths,
                  shuffles::giveWayToQueues,
                  ticks,
                  requests,
                  receives,
                  completions,
                  setup.counters));

      long incarnation = new SecureRandom().nextLong();
      Handshake handshake =
          new Handshake(
              setup.credentials.applicationId(),
              setup.credentials.secret(),
              incarnation,
              new Handshake.Terms(!limits.iwarp(), slabBytes));
      ConnectionManager manager =
          new ConnectionManager(device, settings, connections, handshake, server::newSession);
      scheduler =
          receivePool == null
              ? null
              : opened.add(
                  new FetchScheduler(
                      host,
                      mailbox,
                      ticks,
                      receivePool,
                      manager,
                      device.choice().port().connectionsToFill(),
                      setup.counters,
                      setup.incidents,
                      setup.faultListener));
      List<Role> roles = scheduler == null ? List.of(server) : List.of(server, scheduler);
      loop = new EventLoop(device, mailbox, ticks, completions, connections, manager, roles);

      Endpoint endpoint = new Endpoint(device.address(), device.listeningPort(), incarnation);
      status =
          new Status.Up(
              endpoint,
              device.name(),
              device.choice().explanation(),
              plan.pinBudgetBytes(),
              plan.poolBytes(),
              plan.advice());
      cuts = plan.cuts();
      resources = opened.handOver();
    }
  }

  /** Runs the event loop on this thread, then gives back everything. */
  void run() throws IOException {
    Closeable ending = this::end;
    try (ending) {
      loop.run();
    }
  }

  private void end() {
    if (connections.hasPendingConnect()) {
      Threads.named("rdma-end").newThread(resources::close).start();
    } else {
      resources.close();
    }
  }

  /** For any thread. */
  void finish(int shuffleId) {
    shuffles.finish(shuffleId);
    if (scheduler != null) {
      scheduler.forget(shuffleId);
    }
  }

  private long shortfallBytes() {
    return Math.max(0, shuffles.peakDemandBytes() - status.pinBudgetBytes());
  }

  /** With a tenth to spare, since an executor's share of a shuffle differs from run to run. */
  String pinAdvice() {
    return shortfallBytes() == 0
        ? ""
        : MemoryPlan.adviceFor(
            shuffles.peakDemandBytes() / 10 * 11, setup.settings, setup.host, processLimits);
  }

  void stop() {
    loop.stop();
  }

  Usage usage() {
    int receiving = receivePool == null ? 0 : receivePool.inUse();
    return new Usage(
        budget.usedBytes(), shortfallBytes(), receiving + stagingPool.inUse(), connections.count());
  }
}
