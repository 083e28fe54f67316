package io.rdmashuffle.transport.connection;

import java.net.ProtocolException;

/** What waits for one posted work request. Exactly one of its methods is called. */
public interface Work {
  void completed() throws ProtocolException;

  /** It never will complete. Its QP is destroyed, so only now may its memory be reused. */
  void abandoned();
}
