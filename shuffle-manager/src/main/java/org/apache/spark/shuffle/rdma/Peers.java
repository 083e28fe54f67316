package org.apache.spark.shuffle.rdma;

import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.Status;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An executor's copy of the {@link Directory}. For any thread. */
final class Peers {
  /** One exchange with the driver. */
  interface Driver {
    byte[] ask(byte[] request) throws IOException;
  }

  private static final Logger LOG = LoggerFactory.getLogger(Peers.class);
  private static final long MIN_REFRESH_NANOS = Duration.ofMillis(250).toNanos();
  private static final long MAX_REFRESH_NANOS = Duration.ofMinutes(1).toNanos();

  private final Driver driver;
  private final Executor background;
  private final Map<String, Optional<Endpoint>> endpoints = new ConcurrentHashMap<>();
  private final AtomicLong nextRefresh = new AtomicLong(System.nanoTime());
  private volatile long refreshNanos = MIN_REFRESH_NANOS;
  private long version;

  Peers(Driver driver, Executor background) {
    this.driver = driver;
    this.background = background;
  }

  /** Returns the application's random salt. */
  byte[] join() throws IOException {
    return driver.ask(new byte[] {Directory.JOIN});
  }

  void publish(String executorId, Status status) {
    Optional<Endpoint> endpoint =
        status instanceof Status.Up up ? Optional.of(up.endpoint()) : Optional.empty();
    try {
      driver.ask(
          Directory.encode(
              out -> {
                out.writeByte(Directory.PUBLISH);
                new Directory.Entry(executorId, endpoint).writeTo(out);
                out.writeUTF(status instanceof Status.Down down ? down.explanation() : "");
              }));
    } catch (IOException e) {
      LOG.warn("Can't tell the driver our RDMA address, so peers will use TCP: {}", e.getMessage());
    }
  }

  /**
   * Asks the driver only about an executor that is new to us; tasks that do so share one question.
   */
  Optional<Endpoint> endpointOf(String executorId) {
    Optional<Endpoint> known = endpoints.get(executorId);
    return known == null ? learn(executorId) : known;
  }

  /**
   * A peer could not be reached, and may have a new endpoint by now. Questions that bring no news
   * grow rarer, so that one bad host doesn't have the whole cluster pestering the driver.
   */
  void doubt() {
    long due = nextRefresh.get();
    long now = System.nanoTime();
    if (now - due >= 0 && nextRefresh.compareAndSet(due, now + refreshNanos)) {
      // After a quiet spell, earlier questions say nothing about this failure.
      refreshNanos = now - due > refreshNanos ? MIN_REFRESH_NANOS : refreshNanos;
      background.execute(this::refresh);
    }
  }

  private synchronized Optional<Endpoint> learn(String executorId) {
    if (!endpoints.containsKey(executorId)) {
      refresh();
    }
    return endpoints.computeIfAbsent(executorId, gone -> Optional.empty());
  }

  private synchronized void refresh() {
    try {
      byte[] request =
          ByteBuffer.allocate(1 + Long.BYTES).put(Directory.CHANGES).putLong(version).array();
      DataInputStream in = new DataInputStream(new ByteArrayInputStream(driver.ask(request)));
      long latest = in.readLong();
      for (int left = in.readInt(); left > 0; left--) {
        Directory.Entry entry = Directory.Entry.readFrom(in);
        endpoints.put(entry.executorId(), entry.endpoint());
      }
      refreshNanos =
          latest > version ? MIN_REFRESH_NANOS : Math.min(MAX_REFRESH_NANOS, 2 * refreshNanos);
      nextRefresh.set(System.nanoTime() + refreshNanos);
      version = latest;
    } catch (IOException e) {
      // Also how a task that was killed while asking ends up, so this is no warning.
      LOG.info("Can't ask the driver for RDMA addresses, using TCP for now: {}", e.getMessage());
    }
  }
}
