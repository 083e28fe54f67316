package io.rdmashuffle.transport.connection;

import io.rdmashuffle.transport.api.FallbackReason;
import java.io.IOException;

/** Why a connection ended. */
public record Fault(Blame blame, FallbackReason reason, String explanation) {
  /** What the ending says about trying again. */
  public enum Blame {
    /** One side closed on purpose, or its process has gone. */
    NOBODY,
    /** Something went wrong between these two. */
    CONNECTION,
    /** Packets went unanswered: the peer's host is dead, or the fabric is. */
    SILENCE
  }

  public static Fault closed(String explanation) {
    return new Fault(Blame.NOBODY, FallbackReason.CONNECTION_LOST, explanation);
  }

  /** By the peer's kernel or card, as when nothing listens. */
  static Fault rejected(String explanation) {
    return new Fault(Blame.NOBODY, FallbackReason.CONNECT_FAILED, explanation);
  }

  public boolean isRejection() {
    return blame == Blame.NOBODY && reason == FallbackReason.CONNECT_FAILED;
  }

  public static Fault of(FallbackReason reason, IOException cause) {
    return new Fault(Blame.CONNECTION, reason, String.valueOf(cause.getMessage()));
  }
}
