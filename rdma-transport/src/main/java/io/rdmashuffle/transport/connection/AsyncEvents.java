package io.rdmashuffle.transport.connection;

import io.rdmashuffle.transport.verbs.AsyncEvent;
import io.rdmashuffle.transport.verbs.Context;
import io.rdmashuffle.transport.verbs.VerbsException;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * A device's events. The whole process shares one descriptor for them, so whichever loop reads an
 * event passes it to all the loops on that device.
 */
final class AsyncEvents implements AutoCloseable {
  private static final int MAX_PER_TURN = 256;
  private static final List<AsyncEvents> SUBSCRIBERS = new CopyOnWriteArrayList<>();

  private final Context context;
  private final Mailbox mailbox;
  private final Queue<AsyncEvent> events = new ConcurrentLinkedQueue<>();

  AsyncEvents(Context context, Mailbox mailbox) {
    this.context = context;
    this.mailbox = mailbox;
  }

  void subscribe() {
    SUBSCRIBERS.add(this);
  }

  void read() throws VerbsException {
    for (int i = 0; i < MAX_PER_TURN; i++) {
      AsyncEvent event = context.nextAsyncEvent();
      if (event == null) {
        return;
      }
      for (AsyncEvents subscriber : SUBSCRIBERS) {
        if (subscriber.context.equals(context)) {
          subscriber.events.add(event);
          subscriber.mailbox.wake();
        }
      }
    }
  }

  @Nullable AsyncEvent next() {
    return events.poll();
  }

  @Override
  public void close() {
    SUBSCRIBERS.remove(this);
  }
}
