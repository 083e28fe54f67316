package io.rdmashuffle.transport.api;

import java.util.concurrent.atomic.AtomicLongArray;

/** The value of each {@link Counter}. For any thread. */
public final class Counters {
  private final AtomicLongArray values = new AtomicLongArray(Counter.values().length);

  @SuppressWarnings("EnumOrdinal")
  public void add(Counter counter, long amount) {
    values.addAndGet(counter.ordinal(), amount);
  }

  @SuppressWarnings("EnumOrdinal")
  public long get(Counter counter) {
    return values.get(counter.ordinal());
  }
}
