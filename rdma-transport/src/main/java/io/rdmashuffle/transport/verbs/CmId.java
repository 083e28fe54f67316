package io.rdmashuffle.transport.verbs;

import static io.rdmashuffle.transport.verbs.Constants.RDMA_OPTION_ID;
import static io.rdmashuffle.transport.verbs.Constants.RDMA_OPTION_ID_ACK_TIMEOUT;
import static io.rdmashuffle.transport.verbs.Constants.RDMA_OPTION_ID_TOS;
import static io.rdmashuffle.transport.verbs.Structs.CM_ID_PORT_NUM;
import static io.rdmashuffle.transport.verbs.Structs.CM_ID_VERBS;
import static io.rdmashuffle.transport.verbs.Structs.CONN_DATA;
import static io.rdmashuffle.transport.verbs.Structs.CONN_DATA_LENGTH;
import static io.rdmashuffle.transport.verbs.Structs.CONN_INITIATOR_DEPTH;
import static io.rdmashuffle.transport.verbs.Structs.CONN_PARAM;
import static io.rdmashuffle.transport.verbs.Structs.CONN_RESPONDER_RESOURCES;
import static io.rdmashuffle.transport.verbs.Structs.CONN_RETRY_COUNT;
import static io.rdmashuffle.transport.verbs.Structs.CONN_RNR_RETRY_COUNT;

import java.net.InetAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The connection manager's counterpart of a socket. Close its QP first. */
public record CmId(long address) implements AutoCloseable {
  private static final int BACKLOG = 1024;

  public void bind(InetAddress host, int port) throws VerbsException {
    try (Scratch scratch = new Scratch()) {
      Call.RDMA_BIND_ADDR.checked(address, scratch.socketAddress(host, port));
    }
  }

  /** The device that binding or resolving chose, if any. */
  public @Nullable Context context() {
    long context = CM_ID_VERBS.get(address);
    return context == 0 ? null : new Context(context);
  }

  public int devicePort() {
    return CM_ID_PORT_NUM.getInt(address);
  }

  /** Returns the port. */
  public int listen() throws VerbsException {
    Call.RDMA_LISTEN.checked(address, BACKLOG);
    return Short.toUnsignedInt(Short.reverseBytes((short) Call.RDMA_GET_SRC_PORT.invoke(address)));
  }

  /** A source of the other IP version can't be used, so then the routing table picks one. */
  public void resolveAddress(InetAddress source, InetAddress host, int port, Duration timeout)
      throws VerbsException {
    try (Scratch scratch = new Scratch()) {
      Call.RDMA_RESOLVE_ADDR.checked(
          address,
          source.getClass() == host.getClass() ? scratch.socketAddress(source, 0) : 0,
          scratch.socketAddress(host, port),
          timeout.toMillis());
    }
  }

  public void resolveRoute(Duration timeout) throws VerbsException {
    Call.RDMA_RESOLVE_ROUTE.checked(address, timeout.toMillis());
  }

  /** Has no effect once the route is resolved. */
  public void setTypeOfService(int value) throws VerbsException {
    setOption(RDMA_OPTION_ID_TOS, value);
  }

  /** Has no effect once the route is resolved or the request is accepted. */
  public void setAckTimeout(int code) throws VerbsException {
    setOption(RDMA_OPTION_ID_ACK_TIMEOUT, code);
  }

  /** The retry count lands on both QPs, and the RNR retry count on the peer's. */
  public void connect(byte[] privateData, int readDepth, int retryCount, int rnrRetryCount)
      throws VerbsException {
    offer(Call.RDMA_CONNECT, privateData, readDepth, retryCount, rnrRetryCount);
  }

  /** The RNR retry count lands on the peer's QP. */
  public void accept(byte[] privateData, int readDepth, int rnrRetryCount) throws VerbsException {
    offer(Call.RDMA_ACCEPT, privateData, readDepth, 0, rnrRetryCount);
  }

  /** If this fails, closing the id refuses the peer too, only without the reason. */
  public void reject(byte[] privateData) {
    try (Scratch scratch = new Scratch()) {
      Call.RDMA_REJECT.invoke(address, scratch.copyOf(privateData), privateData.length);
    }
  }

  /** Harmless on an id that is not connected. */
  public void disconnect() {
    Call.RDMA_DISCONNECT.invoke(address);
  }

  private void offer(
      Call call, byte[] privateData, int readDepth, int retryCount, int rnrRetryCount)
      throws VerbsException {
    try (Scratch scratch = new Scratch()) {
      long parameters = scratch.allocate(CONN_PARAM);
      CONN_DATA.set(parameters, scratch.copyOf(privateData));
      CONN_DATA_LENGTH.set(parameters, privateData.length);
      // Equal depths, because siw reports the two swapped.
      CONN_RESPONDER_RESOURCES.set(parameters, readDepth);
      CONN_INITIATOR_DEPTH.set(parameters, readDepth);
      CONN_RETRY_COUNT.set(parameters, retryCount);
      CONN_RNR_RETRY_COUNT.set(parameters, rnrRetryCount);
      call.checked(address, parameters);
    }
  }

  private void setOption(int option, int value) throws VerbsException {
    try (Scratch scratch = new Scratch()) {
      Call.RDMA_SET_OPTION.checked(
          address, RDMA_OPTION_ID, option, scratch.copyOf(new byte[] {(byte) value}), 1);
    }
  }

  @Override
  public void close() {
    Call.RDMA_DESTROY_ID.release(address);
  }
}
