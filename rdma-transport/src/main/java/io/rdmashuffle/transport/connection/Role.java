package io.rdmashuffle.transport.connection;

/** The serving or the fetching side of the transport, as the event loop drives it. */
public interface Role {
  /** Posts whatever waiting work now has room. */
  void pump();

  void tick();
}
