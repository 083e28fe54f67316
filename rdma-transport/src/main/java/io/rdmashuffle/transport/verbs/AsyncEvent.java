package io.rdmashuffle.transport.verbs;

import static io.rdmashuffle.transport.verbs.Constants.IBV_EVENT_CQ_ERR;
import static io.rdmashuffle.transport.verbs.Constants.IBV_EVENT_DEVICE_FATAL;
import static io.rdmashuffle.transport.verbs.Constants.IBV_EVENT_PORT_ERR;
import static io.rdmashuffle.transport.verbs.Constants.IBV_EVENT_QP_ACCESS_ERR;
import static io.rdmashuffle.transport.verbs.Constants.IBV_EVENT_QP_FATAL;
import static io.rdmashuffle.transport.verbs.Constants.IBV_EVENT_QP_LAST_WQE_REACHED;
import static io.rdmashuffle.transport.verbs.Constants.IBV_EVENT_QP_REQ_ERR;
import static io.rdmashuffle.transport.verbs.Constants.IBV_EVENT_SRQ_ERR;
import static io.rdmashuffle.transport.verbs.Structs.ASYNC_ELEMENT;
import static io.rdmashuffle.transport.verbs.Structs.ASYNC_TYPE;
import static io.rdmashuffle.transport.verbs.Structs.QP_NUM;

/**
 * An event of the device.
 *
 * @param subject the number of the QP or the port, or the address of the queue, that it concerns
 */
public record AsyncEvent(Kind kind, long subject, String name) {
  /** What the event means to us. */
  public enum Kind {
    QP_FAILED,
    QP_DRAINED,
    PORT_DOWN,
    QUEUE_FAILED,
    DEVICE_FAILED,
    OTHER
  }

  static AsyncEvent copyOf(long event) {
    int type = ASYNC_TYPE.getInt(event);
    Kind kind =
        switch (type) {
          case IBV_EVENT_QP_FATAL, IBV_EVENT_QP_REQ_ERR, IBV_EVENT_QP_ACCESS_ERR -> Kind.QP_FAILED;
          case IBV_EVENT_QP_LAST_WQE_REACHED -> Kind.QP_DRAINED;
          case IBV_EVENT_PORT_ERR -> Kind.PORT_DOWN;
          case IBV_EVENT_CQ_ERR, IBV_EVENT_SRQ_ERR -> Kind.QUEUE_FAILED;
          case IBV_EVENT_DEVICE_FATAL -> Kind.DEVICE_FAILED;
          default -> Kind.OTHER;
        };
    long element = ASYNC_ELEMENT.get(event);
    long subject =
        switch (kind) {
          case QP_FAILED, QP_DRAINED -> QP_NUM.get(element);
          case PORT_DOWN -> (int) element;
          default -> element;
        };
    return new AsyncEvent(kind, subject, Call.IBV_EVENT_TYPE_STR.text(type));
  }
}
