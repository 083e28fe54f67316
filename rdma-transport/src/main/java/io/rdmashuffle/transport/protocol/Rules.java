package io.rdmashuffle.transport.protocol;

import java.net.ProtocolException;

/** Holds a peer to the protocol. */
public final class Rules {
  private Rules() {}

  public static void check(boolean holds, String complaint) throws ProtocolException {
    if (!holds) {
      throw new ProtocolException(complaint);
    }
  }
}
