package io.rdmashuffle.transport.connection;

import io.rdmashuffle.transport.verbs.AsyncEvent;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** The one thread that owns all connections. It never calls the engine and never blocks on it. */
public final class EventLoop {
  /** About a round trip on a fast card. Any longer and polling would steal from tasks. */
  private static final long SPIN_NANOS = 20_000;

  private static final long BUSY_CHECK_NANOS = 1_000_000;

  private final Mailbox mailbox;
  private final Ticks ticks;
  private final Completions completions;
  private final Connections connections;
  private final ConnectionManager manager;
  private final AsyncEvents asyncEvents;
  private final List<Role> roles;
  private volatile boolean stopped;
  private long nextCheck = System.nanoTime();
  private long nextTick = nextCheck;

  public EventLoop(
      Device device,
      Mailbox mailbox,
      Ticks ticks,
      Completions completions,
      Connections connections,
      ConnectionManager manager,
      List<Role> roles) {
    this.mailbox = mailbox;
    this.ticks = ticks;
    this.completions = completions;
    this.connections = connections;
    this.manager = manager;
    this.asyncEvents = new AsyncEvents(device.context, mailbox);
    this.roles = roles;
  }

  /**
   * Runs until {@link #stop}.
   *
   * @throws IOException if the device failed, or its address moved
   */
  public void run() throws IOException {
    asyncEvents.subscribe();
    try (asyncEvents) {
      long lastWork = System.nanoTime();
      while (!stopped) {
        boolean worked = work();
        long now = System.nanoTime();
        lastWork = worked ? now : lastWork;
        if (now - nextTick >= 0) {
          tick(now);
        } else if (worked || (completions.areAwaited() && now - lastWork < SPIN_NANOS)) {
          if (now - nextCheck >= 0) {
            handleDescriptors(0);
          }
        } else if (!completions.arm()) {
          // Arming covers only later completions, so one more poll came before this sleep.
          handleDescriptors((int) TimeUnit.NANOSECONDS.toMillis(nextTick - now) + 1);
        }
      }
    }
  }

  public void stop() {
    stopped = true;
    mailbox.wake();
  }

  private boolean work() throws IOException {
    boolean worked = mailbox.runTasks();
    for (AsyncEvent event = asyncEvents.next(); event != null; event = asyncEvents.next()) {
      connections.onAsyncEvent(event);
    }
    worked |= connections.poll();
    worked |= connections.reap();
    if (worked) {
      pump();
    }
    return worked;
  }

  private void pump() {
    for (int i = 0; i < roles.size(); i++) {
      roles.get(i).pump();
    }
    connections.flush();
  }

  private void handleDescriptors(int timeoutMillis) throws IOException {
    int readable = mailbox.sleep(timeoutMillis);
    nextCheck = System.nanoTime() + BUSY_CHECK_NANOS;
    if ((readable & Mailbox.COMPLETION) != 0) {
      completions.takeNotification();
    }
    if ((readable & Mailbox.ASYNC_EVENT) != 0) {
      asyncEvents.read();
    }
    if ((readable & Mailbox.CM_EVENT) != 0) {
      manager.handleEvents();
      pump();
    }
  }

  private void tick(long now) throws IOException {
    nextTick = now + ticks.intervalNanos();
    // What has already arrived is progress, so take it before judging any deadline.
    handleDescriptors(0);
    connections.drain();
    ticks.advance();
    connections.tick();
    roles.forEach(Role::tick);
    pump();
  }
}
