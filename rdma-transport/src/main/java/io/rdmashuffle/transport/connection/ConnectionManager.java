package io.rdmashuffle.transport.connection;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.transport.api.Counter;
import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Settings;
import io.rdmashuffle.transport.protocol.Handshake;
import io.rdmashuffle.transport.protocol.Refusal;
import io.rdmashuffle.transport.verbs.CmEvent;
import io.rdmashuffle.transport.verbs.VerbsException;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/** Makes and accepts connections, from the CM's events. Peers prove the secret before accept. */
public final class ConnectionManager {
  /** So that a crowd of new readers takes turns with the transfers of the connected ones. */
  private static final int MAX_EVENTS_PER_TURN = 32;

  private final Device device;
  private final Settings settings;
  private final Connections connections;
  private final Handshake handshake;
  private final Supplier<Connection.Handler> acceptor;
  private final int readDepth;
  private final int ackTimeoutCode;
  private final int minRnrTimerCode;
  // Each outgoing connection's request, until the attempt ends.
  private final Map<Connection, byte[]> dialing = new HashMap<>();

  public ConnectionManager(
      Device device,
      Settings settings,
      Connections connections,
      Handshake handshake,
      Supplier<Connection.Handler> acceptor) {
    this.device = device;
    this.settings = settings;
    this.connections = connections;
    this.handshake = handshake;
    this.acceptor = acceptor;
    readDepth = Math.min(settings.readDepth(), device.limits().readDepth());
    ackTimeoutCode = settings.ackTimeoutCode();
    minRnrTimerCode = settings.minRnrTimerCode();
  }

  /** Unless this throws, the handler hears how the attempt ends. */
  public Connection connect(Endpoint peer, Connection.Handler handler) throws VerbsException {
    dialing.keySet().removeIf(ended -> ended.fault != null);
    Connection connection = connections.add(device.channel.createId(), true, handler);
    dialing.put(connection, handshake.request(peer.incarnation()));
    try {
      connection.id.resolveAddress(
          device.address(), peer.address(), peer.port(), settings.connectTimeout());
    } catch (VerbsException e) {
      connection.close(Fault.of(FallbackReason.CONNECT_FAILED, e));
    }
    return connection;
  }

  /** Throws only if the device is lost: one connection's failure never stops the next. */
  void handleEvents() throws IOException {
    for (int i = 0; i < MAX_EVENTS_PER_TURN; i++) {
      CmEvent event = device.channel.nextEvent();
      if (event == null) {
        return;
      }
      Connection connection = connections.find(event.id());
      if (event.kind() == CmEvent.Kind.DEVICE_CHANGED) {
        throw new IOException(event.description());
      } else if (event.kind() == CmEvent.Kind.CONNECT_REQUEST) {
        answer(event);
      } else if (connection != null && event.kind() != CmEvent.Kind.OTHER) {
        connections.onConnectEnded(connection);
        if (connection.fault == null) {
          advance(connection, event);
        }
      }
    }
  }

  private void advance(Connection connection, CmEvent event) {
    try {
      switch (event.kind()) {
        case ADDRESS_RESOLVED -> {
          if (settings.typeOfService().isPresent()) {
            connection.id.setTypeOfService(settings.typeOfService().getAsInt());
          }
          connection.id.setAckTimeout(ackTimeoutCode);
          connection.id.resolveRoute(settings.connectTimeout());
        }
        case ROUTE_RESOLVED -> {
          connections.createQueuePair(connection);
          connection.id.connect(
              requireNonNull(dialing.get(connection)),
              readDepth,
              settings.retryCount(),
              settings.rnrRetryCount());
          connection.cannotBeEnded = device.limits().iwarp();
        }
        case ESTABLISHED -> {
          byte[] request = dialing.remove(connection);
          if (request != null) {
            open(connection, handshake.verify(request, event.privateData()));
          }
        }
        case REJECTED ->
            connection.close(
                Refusal.decode(event.privateData())
                    .map(
                        refusal ->
                            new Fault(
                                Fault.Blame.CONNECTION,
                                FallbackReason.REFUSED,
                                "refused: " + refusal.meaning()))
                    .orElse(Fault.rejected(event.description())));
        case UNREACHABLE ->
            connection.close(
                new Fault(Fault.Blame.SILENCE, FallbackReason.CONNECT_FAILED, event.description()));
        case FAILED ->
            connection.close(
                new Fault(
                    Fault.Blame.CONNECTION, FallbackReason.CONNECT_FAILED, event.description()));
        case DISCONNECTED ->
            connections.closeOnEvent(connection, Fault.closed("the peer disconnected"));
        case CONNECT_REQUEST, DEVICE_CHANGED, OTHER -> {}
      }
    } catch (IOException e) {
      connection.close(Fault.of(FallbackReason.CONNECT_FAILED, e));
    }
  }

  private void answer(CmEvent request) {
    Handshake.Answer answer = handshake.answer(request.privateData());
    if (answer instanceof Handshake.Accepted accepted) {
      accept(request, accepted);
    } else if (answer instanceof Handshake.Refused refused) {
      connections.counters.add(counterOf(refused.refusal()), 1);
      request.id().reject(refused.refusal().encode());
      request.id().close();
    }
  }

  private void accept(CmEvent request, Handshake.Accepted accepted) {
    Connection connection = connections.add(request.id(), false, acceptor.get());
    try {
      connection.id.setAckTimeout(ackTimeoutCode);
      connections.createQueuePair(connection);
      connection.id.accept(
          accepted.reply(), Math.min(readDepth, request.readDepth()), settings.rnrRetryCount());
      // Now, since a message can arrive before ESTABLISHED does.
      open(connection, accepted.terms());
    } catch (IOException e) {
      connection.close(Fault.of(FallbackReason.CONNECT_FAILED, e));
    }
  }

  private void open(Connection connection, Handshake.Terms terms) throws VerbsException {
    if (!device.limits().iwarp()) {
      requireNonNull(connection.queuePair).setMinRnrTimer(minRnrTimerCode);
    }
    connection.open = true;
    connection.madeProgress();
    connection.handler.onOpen(connection, terms);
  }

  private static Counter counterOf(Refusal refusal) {
    return switch (refusal) {
      case MALFORMED -> Counter.REFUSED_MALFORMED;
      case VERSION -> Counter.REFUSED_VERSION;
      case APPLICATION -> Counter.REFUSED_APPLICATION;
      case SECRET -> Counter.REFUSED_SECRET;
      case REPLAY -> Counter.REFUSED_REPLAY;
    };
  }
}
