package io.rdmashuffle.transport;

import io.rdmashuffle.transport.api.Backoff;
import io.rdmashuffle.transport.api.BlockReceiver;
import io.rdmashuffle.transport.api.BlockRequest;
import io.rdmashuffle.transport.api.Counters;
import io.rdmashuffle.transport.api.Credentials;
import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.FetchHandle;
import io.rdmashuffle.transport.api.Host;
import io.rdmashuffle.transport.api.Incidents;
import io.rdmashuffle.transport.api.MapOutputStore;
import io.rdmashuffle.transport.api.Settings;
import io.rdmashuffle.transport.api.Status;
import io.rdmashuffle.transport.api.TransportListener;
import io.rdmashuffle.transport.api.UnavailableException;
import io.rdmashuffle.transport.api.Usage;
import io.rdmashuffle.transport.connection.Ticks;
import io.rdmashuffle.transport.fetch.Delivery;
import io.rdmashuffle.transport.verbs.NativeAccess;
import java.io.IOException;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Serves this process's map outputs and fetches blocks from its peers. It never fails: what RDMA
 * can't carry is handed back with a reason, and a device that is lost or late is tried again, with
 * back-off. For any thread.
 */
public final class RdmaTransport implements AutoCloseable {
  private static final Set<String> ARCHITECTURES = Set.of("amd64", "aarch64");

  private final Counters counters = new Counters();
  private final ExecutorService notifier = Threads.pool("rdma-notify", 1);
  private final ExecutorService runner = Threads.pool("rdma-loop", 1);
  private final CountDownLatch closed = new CountDownLatch(1);
  private final TransportListener listener;
  private final Incidents incidents = new Incidents(this::warn);
  private final Incarnation.Setup setup;
  private volatile @Nullable Incarnation incarnation;
  private volatile Status status =
      new Status.Down(FallbackReason.LOCAL_ERROR, "RDMA has not started.");

  private RdmaTransport(
      Settings settings,
      Host host,
      Credentials credentials,
      MapOutputStore store,
      Incarnation.@Nullable Allotment allotment,
      TransportListener listener) {
    this.listener = listener;
    setup =
        new Incarnation.Setup(
            settings,
            host,
            credentials,
            store,
            allotment,
            counters,
            incidents,
            (peer, fault) ->
                tell(() -> listener.onFault(peer, fault.reason(), fault.explanation())));
  }

  /** Returns once the first attempt to open a device has ended, and the listener has heard how. */
  public static RdmaTransport start(
      Settings settings,
      Host host,
      Credentials credentials,
      MapOutputStore store,
      TransportListener listener) {
    return start(settings, host, credentials, store, null, listener);
  }

  static RdmaTransport start(
      Settings settings,
      Host host,
      Credentials credentials,
      MapOutputStore store,
      Incarnation.@Nullable Allotment allotment,
      TransportListener listener) {
    RdmaTransport transport =
        new RdmaTransport(settings, host, credentials, store, allotment, listener);
    // The kernel names the thread that listens as the owner of each accepted connection, so that
    // thread must outlive the caller's.
    transport.status = CompletableFuture.supplyAsync(transport::open, transport.runner).join();
    try {
      listener.onStatus(transport.status);
      Incarnation first = transport.incarnation;
      if (first != null) {
        first.cuts.forEach(cut -> transport.warn(cut, null));
      }
    } finally {
      transport.runner.execute(transport::supervise);
    }
    return transport;
  }

  public Status status() {
    return status;
  }

  public Counters counters() {
    return counters;
  }

  /** How many errors it has survived. */
  public long errors() {
    return incidents.total();
  }

  public Usage usage() {
    Incarnation running = incarnation;
    return running == null ? Usage.NONE : running.usage();
  }

  /** A map output is complete. It is registered in the background, if the budget has room. */
  public void expose(int shuffleId, long mapId) {
    Incarnation running = incarnation;
    if (running != null) {
      running.server.expose(shuffleId, mapId);
    }
  }

  /**
   * Every reader of a shuffle has finished, so it gives way to any other that needs the pin budget.
   * Tell readers too: they then ask before reading it again, which makes it in use once more.
   */
  public void finish(int shuffleId) {
    Incarnation running = incarnation;
    if (running != null) {
      running.finish(shuffleId);
    }
  }

  /**
   * The settings under which no output would have been pushed for want of memory; empty if none
   * was.
   */
  public String pinAdvice() {
    Incarnation running = incarnation;
    return running == null ? "" : running.pinAdvice();
  }

  /** Releases a shuffle. Delete its files first, or a late reader could have them pinned again. */
  public void remove(int shuffleId) {
    Incarnation running = incarnation;
    if (running != null) {
      running.server.remove(shuffleId);
    }
  }

  /** Never blocks. The request must have a block, and the executor must never refuse a task. */
  public FetchHandle fetch(
      Endpoint peer, BlockRequest request, BlockReceiver receiver, Executor callbacks) {
    Incarnation running = incarnation;

    if (running != null && running.scheduler != null) {
      return running.scheduler.fetch(peer, request, receiver, callbacks);
    }
    FallbackReason reason =
        status instanceof Status.Down down ? down.reason() : FallbackReason.CONNECTION_LOST;
    return Delivery.refuse(request, receiver, callbacks, incidents, reason);
  }

  private Status open() {
    if (!"Linux".equals(System.getProperty("os.name"))
        || !ARCHITECTURES.contains(System.getProperty("os.arch"))) {
      return new Status.Down(FallbackReason.NO_LIBRARY, "RDMA needs Linux on x86-64 or AArch64.");
    }
    try {
      Optional<String> obstacle = NativeAccess.obstacle();
      if (obstacle.isPresent()) {
        return new Status.Down(FallbackReason.JAVA_VERSION, obstacle.get());
      }
      Incarnation opened = Incarnation.open(setup);
      incarnation = opened;
      return opened.status;
    } catch (UnavailableException e) {
      return e.status();
    } catch (IOException | RuntimeException | LinkageError e) {
      incidents.report("RDMA could not start", e);
      return new Status.Down(
          FallbackReason.LOCAL_ERROR, "RDMA could not start (" + e + "). It will be tried again.");
    }
  }

  private void supervise() {
    Backoff backoff =
        new Backoff(
            new Ticks(setup.settings()).intervalNanos(),
            8 * setup.settings().readTimeout().toNanos());
    while (!status.isPermanent()) {
      runIncarnation();
      backoff.resetIfQuiet(System.nanoTime());
      if (awaitClose(backoff.fail(System.nanoTime(), 0))) {
        return;
      }
      announce(open());
    }
  }

  private void runIncarnation() {
    Incarnation running = incarnation;
    if (running == null) {
      return;
    }
    if (closed.getCount() == 0) {
      running.stop();
    }
    try {
      running.run();
    } catch (IOException e) {
      goDown(FallbackReason.NO_DEVICE, "the device failed", e);
    } catch (RuntimeException | Error e) {
      goDown(FallbackReason.LOCAL_ERROR, "its event loop met an error", e);
    } finally {
      incarnation = null;
    }
  }

  private void goDown(FallbackReason reason, String what, Throwable cause) {
    announce(new Status.Down(reason, "%s (%s). It will be tried again.".formatted(what, cause)));
    incidents.report("RDMA stopped, because " + what, cause);
  }

  private void warn(String message, @Nullable Throwable cause) {
    notifier.execute(() -> listener.onWarning(message, cause));
  }

  private void tell(Runnable news) {
    notifier.execute(incidents.guard("Can't pass on news of RDMA", news));
  }

  private void announce(Status latest) {
    boolean news = latest instanceof Status.Up || status instanceof Status.Up;
    status = latest;
    if (news) {
      tell(() -> listener.onStatus(latest));
    }
  }

  private boolean awaitClose(long nanos) {
    try {
      return closed.await(nanos, TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      return true;
    }
  }

  /** Fails what is in flight. Chunks that were kept stay readable until they are released. */
  @Override
  public void close() {
    closed.countDown();
    Incarnation running = incarnation;
    if (running != null) {
      running.stop();
    }
    Threads.finish(runner);
    Threads.finish(notifier);
  }
}
