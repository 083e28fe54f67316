package io.rdmashuffle.transport.api;

import static java.util.Objects.requireNonNull;

import java.io.IOException;

/** RDMA can't start. The message gives the cause, then the fix. */
public final class UnavailableException extends IOException {
  private static final long serialVersionUID = 1;

  private final FallbackReason reason;

  public UnavailableException(FallbackReason reason, String explanation) {
    super(explanation);
    this.reason = reason;
  }

  public Status.Down status() {
    return new Status.Down(reason, requireNonNull(getMessage()));
  }
}
