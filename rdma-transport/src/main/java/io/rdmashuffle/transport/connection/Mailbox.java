package io.rdmashuffle.transport.connection;

import io.rdmashuffle.transport.verbs.Poller;
import io.rdmashuffle.transport.verbs.VerbsException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** How other threads hand the event loop work, and where the loop sleeps until they do. */
public final class Mailbox implements AutoCloseable {
  static final int CM_EVENT = 1;
  static final int COMPLETION = 2;
  static final int ASYNC_EVENT = 4;

  private final Poller poller;
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private volatile boolean woken;
  private volatile boolean sleeping;
  private boolean closed;

  public Mailbox(Device device) throws VerbsException {
    poller =
        new Poller(
            device.channel.descriptor(),
            device.notifications.descriptor(),
            device.context.asyncDescriptor());
  }

  /** Returns false, and never runs the task, once the loop has ended. */
  public boolean offer(Runnable task) {
    synchronized (this) {
      if (closed) {
        return false;
      }
      tasks.add(task);
    }
    wake();
    return true;
  }

  /** Makes the loop look at its waiting work again. No system call unless it sleeps. */
  public void wake() {
    woken = true;
    if (sleeping) {
      sleeping = false;
      poller.wake();
    }
  }

  /** Says whether anyone had called. */
  boolean runTasks() {
    if (!woken) {
      return false;
    }
    woken = false;
    for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
      task.run();
    }
    return true;
  }

  /** Returns which of the device's descriptors are readable. */
  int sleep(int timeoutMillis) throws VerbsException {
    sleeping = timeoutMillis > 0;
    try {
      return poller.poll(woken ? 0 : timeoutMillis);
    } finally {
      sleeping = false;
    }
  }

  /** Runs the tasks that are left, so that each can give back what it holds. */
  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    try (poller) {
      woken = true;
      runTasks();
    }
  }
}
