package io.rdmashuffle.transport;

import io.rdmashuffle.transport.api.BlockReceiver;
import io.rdmashuffle.transport.api.BlockRequest;
import io.rdmashuffle.transport.api.Counters;
import io.rdmashuffle.transport.api.Credentials;
import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Host;
import io.rdmashuffle.transport.api.MapOutputStore;
import io.rdmashuffle.transport.api.Settings;
import io.rdmashuffle.transport.api.Status;
import io.rdmashuffle.transport.api.TransportListener;
import io.rdmashuffle.transport.api.UnavailableException;
import io.rdmashuffle.transport.api.Usage;
import io.rdmashuffle.transport.connection.Ticks;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Serves this process's map outputs and fetches blocks from its peers. It never fails: what RDMA
 * can't carry is handed back with a reason, and a device that is lost or late is tried again, with
 * back-off. For any thread. It loads on Java 17, so it must not name an FFM type.
 */
public final class RdmaTransport implements AutoCloseable {
  private static final int FIRST_JAVA_WITH_FFM = 21;
  private static final Set<String> ARCHITECTURES = Set.of("amd64", "aarch64");

  private final Counters counters = new Counters();
  private final ExecutorService notifier = Threads.pool("rdma-notify", 1);
  private final ExecutorService runner = Threads.pool("rdma-loop", 1);
  private final CountDownLatch closed = new CountDownLatch(1);
  private final TransportListener listener;
  private final Engine.Setup setup;
  private volatile @Nullable Engine engine;
  private volatile Status status =
      new Status.Down(FallbackReason.LOCAL_ERROR, "RDMA has not started.");

  private RdmaTransport(
      Settings settings,
      Host host,
      Credentials credentials,
      MapOutputStore store,
      Engine.@Nullable Allotment allotment,
      TransportListener listener) {
    this.listener = listener;
    setup =
        new Engine.Setup(
            settings,
            host,
            credentials,
            store,
            allotment,
            counters,
            (peer, fault) ->
                notifier.execute(
                    () -> listener.onFault(peer, fault.reason(), fault.explanation())));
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
      Engine.@Nullable Allotment allotment,
      TransportListener listener) {
    RdmaTransport transport =
        new RdmaTransport(settings, host, credentials, store, allotment, listener);
    transport.status = transport.open();
    try {
      listener.onStatus(transport.status);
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

  public Usage usage() {
    Engine running = engine;
    return running == null ? Usage.NONE : running.usage();
  }

  /** The attributes of each connection's QP as the device reports them, under their C names. */
  public CompletableFuture<List<Map<String, Integer>>> queryConnections() {
    Engine running = engine;
    return running == null
        ? CompletableFuture.completedFuture(List.of())
        : running.queryConnections();
  }

  /** A map output is complete. It is registered in the background, if the budget has room. */
  public void expose(int shuffleId, long mapId) {
    Engine running = engine;
    if (running != null) {
      running.server.expose(shuffleId, mapId);
    }
  }

  /** Releases a shuffle. Delete its files first, or a late reader could have them pinned again. */
  public void remove(int shuffleId) {
    Engine running = engine;
    if (running != null) {
      running.server.remove(shuffleId);
    }
  }

  /** Never blocks. The request must have a block, and the executor must never refuse a task. */
  public void fetch(
      Endpoint peer, BlockRequest request, BlockReceiver receiver, Executor callbacks) {
    Engine running = engine;
    if (running != null && running.fetcher != null) {
      running.fetcher.fetch(peer, request, receiver, callbacks);
    } else {
      FallbackReason reason =
          status instanceof Status.Down down ? down.reason() : FallbackReason.CONNECTION_LOST;
      callbacks.execute(
          () -> receiver.onFailure(IntStream.range(0, request.size()).toArray(), reason));
    }
  }

  private Status open() {
    if (Runtime.version().feature() < FIRST_JAVA_WITH_FFM) {
      return new Status.Down(
          FallbackReason.JAVA_VERSION,
          "Java %d can't call the RDMA libraries. Run on Java %d or later."
              .formatted(Runtime.version().feature(), FIRST_JAVA_WITH_FFM));
    }
    if (!"Linux".equals(System.getProperty("os.name"))
        || !ARCHITECTURES.contains(System.getProperty("os.arch"))) {
      return new Status.Down(FallbackReason.NO_LIBRARY, "RDMA needs Linux on x86-64 or AArch64.");
    }
    try {
      Engine opened = Engine.open(setup);
      engine = opened;
      return opened.status;
    } catch (UnavailableException e) {
      return e.status();
    } catch (IOException | RuntimeException | LinkageError e) {
      return new Status.Down(
          FallbackReason.LOCAL_ERROR, "RDMA could not start (" + e + "). It will be tried again.");
    }
  }

  private void supervise() {
    long firstDelay = new Ticks(setup.settings()).intervalNanos();
    long maxDelay = setup.settings().readTimeout().toNanos() * 8;
    long delay = firstDelay;
    while (!status.isPermanent()) {
      long start = System.nanoTime();
      runEngine();
      delay = System.nanoTime() - start > delay ? firstDelay : Math.min(maxDelay, 2 * delay);
      if (awaitClose(delay)) {
        return;
      }
      announce(open());
    }
  }

  private void runEngine() {
    Engine running = engine;
    if (running == null) {
      return;
    }
    if (closed.getCount() == 0) {
      running.stop();
    }
    try {
      running.run();
    } catch (IOException | RuntimeException | Error e) {
      announce(
          new Status.Down(
              FallbackReason.NO_DEVICE, "the device failed (" + e + "). It will be tried again."));
    } finally {
      engine = null;
    }
  }

  private void announce(Status latest) {
    boolean news = latest instanceof Status.Up || status instanceof Status.Up;
    status = latest;
    if (news) {
      notifier.execute(() -> listener.onStatus(latest));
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
    Engine running = engine;
    if (running != null) {
      running.stop();
    }
    Threads.finish(runner);
    Threads.finish(notifier);
  }
}
