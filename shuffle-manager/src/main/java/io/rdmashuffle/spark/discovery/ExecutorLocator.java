package io.rdmashuffle.spark.discovery;

import io.rdmashuffle.spark.messages.Message;
import io.rdmashuffle.spark.messages.Recipient;
import io.rdmashuffle.transport.api.Backoff;
import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.Incidents;
import io.rdmashuffle.transport.api.Status;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import org.apache.commons.collections4.map.LRUMap;

/** An executor's copy of the {@link ExecutorRegistry}. For any thread. */
public final class ExecutorLocator {
  private static final long MIN_REFRESH_NANOS = Duration.ofMillis(250).toNanos();
  private static final long MAX_REFRESH_NANOS = Duration.ofMinutes(1).toNanos();
  private static final long START_NANOS = Duration.ofSeconds(1).toNanos();
  private static final int ATTEMPTS_TO_START = 3;
  private static final int MAX_UNLISTED = 16_384;

  /** An executor that is not listed may only be starting, so it is asked about once more, later. */
  private record Absence(long sinceNanos, boolean isConfirmed) {
    boolean holds() {
      return isConfirmed || System.nanoTime() - sinceNanos < START_NANOS;
    }
  }

  private final Recipient driver;
  private final Executor background;
  private final Incidents incidents;
  private final Map<String, Optional<Endpoint>> endpoints = new ConcurrentHashMap<>();

  /** Output can outlive its executor, and the driver is not asked about that at every request. */
  private final Map<String, Absence> unlisted =
      Collections.synchronizedMap(new LRUMap<>(MAX_UNLISTED, 16));

  private final Backoff doubts = new Backoff(MIN_REFRESH_NANOS, MAX_REFRESH_NANOS);
  private final Backoff silence = new Backoff(MIN_REFRESH_NANOS, MAX_REFRESH_NANOS);
  private long version;

  public ExecutorLocator(Recipient driver, Executor background, Incidents incidents) {
    this.driver = driver;
    this.background = background;
    this.incidents = incidents;
  }

  /** Returns the application's random salt. */
  public byte[] join() throws IOException {
    return ((Message.Salt) insist(new Message.Join())).bytes();
  }

  public void publish(String executorId, Status status) {
    try {
      var unused = insist(new Message.Publish(executorId, status));
    } catch (IOException e) {
      incidents.report("Can't tell the driver our RDMA address, so peers will use TCP", e);
    }
  }

  /** Tries a few times, since without this exchange the executor would never use RDMA. */
  private Message insist(Message request) throws IOException {
    for (int attempt = 1; ; attempt++) {
      try {
        return driver.ask(request);
      } catch (IOException e) {
        if (attempt == ATTEMPTS_TO_START) {
          throw e;
        }
        LockSupport.parkNanos(MIN_REFRESH_NANOS);
      }
    }
  }

  /**
   * Empty if the executor has no RDMA, or has gone. Asks the driver only about one that is new to
   * us; tasks that do so share one question.
   *
   * @throws IOException if the driver did not answer, which says nothing of that executor
   */
  public Optional<Endpoint> endpointOf(String executorId) throws IOException {
    Optional<Endpoint> known = endpoints.get(executorId);
    if (known != null) {
      return known;
    }
    return isAbsent(executorId) ? Optional.empty() : learn(executorId);
  }

  private boolean isAbsent(String executorId) {
    Absence absence = unlisted.get(executorId);
    return absence != null && absence.holds();
  }

  /**
   * A peer could not be reached, and may have a new endpoint by now. Questions that bring no news
   * grow rarer, so that one bad host doesn't have the whole cluster pestering the driver.
   */
  public void doubt() {
    synchronized (doubts) {
      long now = System.nanoTime();
      if (!doubts.isDue(now)) {
        return;
      }
      doubts.resetIfQuiet(now);
      doubts.fail(now, 0);
    }
    background.execute(this::refresh);
  }

  private synchronized Optional<Endpoint> learn(String executorId) throws IOException {
    if (!endpoints.containsKey(executorId) && !isAbsent(executorId)) {
      if (!refresh()) {
        throw new IOException("the driver did not answer");
      }
      if (!endpoints.containsKey(executorId)) {
        unlisted.put(executorId, new Absence(System.nanoTime(), unlisted.containsKey(executorId)));
      }
    }
    return endpoints.getOrDefault(executorId, Optional.empty());
  }

  /** Says whether the driver answered. */
  private synchronized boolean refresh() {
    long start = System.nanoTime();
    if (!silence.isDue(start)) {
      return false;
    }
    try {
      apply((Message.Changes) driver.ask(new Message.AskChanges(version)));
      silence.reset();
      return true;
    } catch (IOException e) {
      // A task that was killed while it asked has learnt nothing about the driver.
      if (!Thread.currentThread().isInterrupted()) {
        silence.fail(System.nanoTime(), System.nanoTime() - start);
        incidents.report("Can't ask the driver for RDMA addresses, using TCP for now", e);
      }
      return false;
    }
  }

  private void apply(Message.Changes changes) {
    changes
        .listed()
        .forEach(
            (executorId, endpoint) -> endpoints.put(executorId, Optional.ofNullable(endpoint)));
    if (changes.isWhole()) {
      endpoints.keySet().retainAll(changes.listed().keySet());
    }
    changes.departed().forEach(endpoints::remove);
    if (changes.version() > version) {
      version = changes.version();
      synchronized (doubts) {
        doubts.reset();
        doubts.fail(System.nanoTime(), 0);
      }
    }
  }
}
