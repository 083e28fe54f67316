package io.rdmashuffle.transport.verbs;

import static io.rdmashuffle.transport.verbs.Constants.RDMA_CM_EVENT_ADDR_CHANGE;
import static io.rdmashuffle.transport.verbs.Constants.RDMA_CM_EVENT_ADDR_ERROR;
import static io.rdmashuffle.transport.verbs.Constants.RDMA_CM_EVENT_ADDR_RESOLVED;
import static io.rdmashuffle.transport.verbs.Constants.RDMA_CM_EVENT_CONNECT_ERROR;
import static io.rdmashuffle.transport.verbs.Constants.RDMA_CM_EVENT_CONNECT_REQUEST;
import static io.rdmashuffle.transport.verbs.Constants.RDMA_CM_EVENT_DEVICE_REMOVAL;
import static io.rdmashuffle.transport.verbs.Constants.RDMA_CM_EVENT_DISCONNECTED;
import static io.rdmashuffle.transport.verbs.Constants.RDMA_CM_EVENT_ESTABLISHED;
import static io.rdmashuffle.transport.verbs.Constants.RDMA_CM_EVENT_REJECTED;
import static io.rdmashuffle.transport.verbs.Constants.RDMA_CM_EVENT_ROUTE_ERROR;
import static io.rdmashuffle.transport.verbs.Constants.RDMA_CM_EVENT_ROUTE_RESOLVED;
import static io.rdmashuffle.transport.verbs.Constants.RDMA_CM_EVENT_UNREACHABLE;
import static io.rdmashuffle.transport.verbs.Structs.CM_EVENT_ID;
import static io.rdmashuffle.transport.verbs.Structs.CM_EVENT_PARAM;
import static io.rdmashuffle.transport.verbs.Structs.CM_EVENT_STATUS;
import static io.rdmashuffle.transport.verbs.Structs.CM_EVENT_TYPE;
import static io.rdmashuffle.transport.verbs.Structs.CONN_DATA;
import static io.rdmashuffle.transport.verbs.Structs.CONN_DATA_LENGTH;
import static io.rdmashuffle.transport.verbs.Structs.CONN_INITIATOR_DEPTH;
import static io.rdmashuffle.transport.verbs.Structs.CONN_RESPONDER_RESOURCES;

/**
 * An event of the connection manager.
 *
 * @param id for a connect request a new id, which the receiver must close
 * @param readDepth for a connect request, the READs on the wire that the peer can take part in
 */
public record CmEvent(Kind kind, CmId id, String description, int readDepth, byte[] privateData) {
  /** What the event means to us. */
  public enum Kind {
    ADDRESS_RESOLVED,
    ROUTE_RESOLVED,
    CONNECT_REQUEST,
    ESTABLISHED,
    REJECTED,
    UNREACHABLE,
    FAILED,
    DISCONNECTED,
    DEVICE_CHANGED,
    OTHER
  }

  static CmEvent copyOf(long event) {
    int type = CM_EVENT_TYPE.getInt(event);
    Kind kind =
        switch (type) {
          case RDMA_CM_EVENT_ADDR_RESOLVED -> Kind.ADDRESS_RESOLVED;
          case RDMA_CM_EVENT_ROUTE_RESOLVED -> Kind.ROUTE_RESOLVED;
          case RDMA_CM_EVENT_CONNECT_REQUEST -> Kind.CONNECT_REQUEST;
          case RDMA_CM_EVENT_ESTABLISHED -> Kind.ESTABLISHED;
          case RDMA_CM_EVENT_REJECTED -> Kind.REJECTED;
          case RDMA_CM_EVENT_ADDR_ERROR, RDMA_CM_EVENT_ROUTE_ERROR, RDMA_CM_EVENT_UNREACHABLE ->
              Kind.UNREACHABLE;
          case RDMA_CM_EVENT_CONNECT_ERROR -> Kind.FAILED;
          case RDMA_CM_EVENT_DISCONNECTED -> Kind.DISCONNECTED;
          case RDMA_CM_EVENT_DEVICE_REMOVAL, RDMA_CM_EVENT_ADDR_CHANGE -> Kind.DEVICE_CHANGED;
          default -> Kind.OTHER;
        };
    long parameters = CM_EVENT_PARAM.address(event);
    long data = CONN_DATA.get(parameters);
    return new CmEvent(
        kind,
        new CmId(CM_EVENT_ID.get(event)),
        Call.RDMA_EVENT_STR.text(type) + ", status " + CM_EVENT_STATUS.getInt(event),
        Math.min(
            CONN_RESPONDER_RESOURCES.getInt(parameters), CONN_INITIATOR_DEPTH.getInt(parameters)),
        Memory.getBytes(data, data == 0 ? 0 : CONN_DATA_LENGTH.getInt(parameters)));
  }
}
