package io.rdmashuffle.transport.verbs;

import static io.rdmashuffle.transport.verbs.Constants.EFD_CLOEXEC;
import static io.rdmashuffle.transport.verbs.Constants.EFD_NONBLOCK;
import static io.rdmashuffle.transport.verbs.Constants.F_SETFL;
import static io.rdmashuffle.transport.verbs.Constants.O_NONBLOCK;
import static io.rdmashuffle.transport.verbs.Constants.POLLIN;
import static io.rdmashuffle.transport.verbs.Structs.POLLFD;
import static io.rdmashuffle.transport.verbs.Structs.POLLFD_EVENTS;
import static io.rdmashuffle.transport.verbs.Structs.POLLFD_FD;
import static io.rdmashuffle.transport.verbs.Structs.POLLFD_REVENTS;

/** Sleeps until one of a few descriptors is readable, or another thread wakes it. */
public final class Poller implements AutoCloseable {
  private final Scratch scratch = new Scratch();
  private final int count;
  private final int wakeDescriptor;
  private final long entries;
  private final long wakeCount;
  private boolean closed;

  /** Makes the descriptors non-blocking, since nothing can interrupt a blocked read. */
  public Poller(int... descriptors) throws VerbsException {
    for (int descriptor : descriptors) {
      Call.FCNTL.checked(descriptor, F_SETFL, O_NONBLOCK);
    }
    count = descriptors.length;
    wakeDescriptor = Call.EVENTFD.checked(0, EFD_NONBLOCK | EFD_CLOEXEC);
    wakeCount = scratch.pointer();
    entries = scratch.allocate((count + 1L) * POLLFD.sizeBytes());
    for (int i = 0; i <= count; i++) {
      POLLFD_FD.set(POLLFD.element(entries, i), i < count ? descriptors[i] : wakeDescriptor);
      POLLFD_EVENTS.set(POLLFD.element(entries, i), POLLIN);
    }
  }

  /** Returns a mask with bit i set if descriptor i is readable. */
  public int poll(int timeoutMillis) throws VerbsException {
    if (!Call.POLL.ready(entries, count + 1, timeoutMillis)) {
      return 0;
    }
    int readable = 0;
    for (int i = 0; i < count; i++) {
      readable |= isReadable(i) ? 1 << i : 0;
    }
    if (isReadable(count)) {
      Call.EVENTFD_READ.invoke(wakeDescriptor, wakeCount);
    }
    return readable;
  }

  /** Locked against close, or a late call could write to a file that took the descriptor. */
  public synchronized void wake() {
    if (!closed) {
      Call.EVENTFD_WRITE.invoke(wakeDescriptor, 1);
    }
  }

  private boolean isReadable(int index) {
    return POLLFD_REVENTS.get(POLLFD.element(entries, index)) != 0;
  }

  @Override
  public synchronized void close() {
    closed = true;
    Call.CLOSE.invoke(wakeDescriptor);
    scratch.close();
  }
}
