package io.rdmashuffle.transport.api;

import java.util.ArrayDeque;
import java.util.Deque;

/** Closes things in the reverse order of their opening, so that a failed start leaks nothing. */
public final class Resources implements AutoCloseable {
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();

  public <T extends AutoCloseable> T add(T resource) {
    opened.push(resource);
    return resource;
  }

  /** Moves everything to a new owner, leaving nothing here to close. */
  public Resources handOver() {
    Resources owner = new Resources();
    owner.opened.addAll(opened);
    opened.clear();
    return owner;
  }

  @Override
  public void close() {
    IllegalStateException failure = null;
    while (!opened.isEmpty()) {
      try {
        opened.pop().close();
      } catch (Exception e) {
        if (failure == null) {
          failure = new IllegalStateException(e);
        } else {
          failure.addSuppressed(e);
        }
      }
    }
    if (failure != null) {
      throw failure;
    }
  }
}
