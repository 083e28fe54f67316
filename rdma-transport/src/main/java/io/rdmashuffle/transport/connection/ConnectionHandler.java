package io.rdmashuffle.transport.connection;

import io.rdmashuffle.transport.protocol.Handshake;
import io.rdmashuffle.transport.protocol.Message;
import java.net.ProtocolException;

/**
 * The user of one connection. It is called from the top of the event loop, never from inside its
 * own calls. A ProtocolException closes that connection alone.
 */
public interface ConnectionHandler {
  void onOpen(Connection connection, Handshake.Terms terms);

  void onMessage(Message message) throws ProtocolException;

  /** Whether the peer owes us something, so that its silence counts towards a deadline. */
  boolean awaitsReply();

  /** No more will be posted or received, but the device may still touch our buffers. */
  void onClosed(Fault fault);

  /** The QP is destroyed, so nothing can write to our buffers any more. */
  void onReleased();
}
