package io.rdmashuffle.transport.verbs;

import static io.rdmashuffle.transport.verbs.Constants.IBV_QPS_ERR;
import static io.rdmashuffle.transport.verbs.Constants.IBV_QPT_RC;
import static io.rdmashuffle.transport.verbs.Constants.IBV_QP_MIN_RNR_TIMER;
import static io.rdmashuffle.transport.verbs.Constants.IBV_QP_STATE;
import static io.rdmashuffle.transport.verbs.Structs.CM_ID_QP;
import static io.rdmashuffle.transport.verbs.Structs.QP_ATTR;
import static io.rdmashuffle.transport.verbs.Structs.QP_INIT;
import static io.rdmashuffle.transport.verbs.Structs.QP_INIT_MAX_RECV_SGE;
import static io.rdmashuffle.transport.verbs.Structs.QP_INIT_MAX_RECV_WR;
import static io.rdmashuffle.transport.verbs.Structs.QP_INIT_MAX_SEND_SGE;
import static io.rdmashuffle.transport.verbs.Structs.QP_INIT_MAX_SEND_WR;
import static io.rdmashuffle.transport.verbs.Structs.QP_INIT_RECV_CQ;
import static io.rdmashuffle.transport.verbs.Structs.QP_INIT_SEND_CQ;
import static io.rdmashuffle.transport.verbs.Structs.QP_INIT_SRQ;
import static io.rdmashuffle.transport.verbs.Structs.QP_INIT_TYPE;
import static io.rdmashuffle.transport.verbs.Structs.QP_MIN_RNR_TIMER;
import static io.rdmashuffle.transport.verbs.Structs.QP_NUM;
import static io.rdmashuffle.transport.verbs.Structs.QP_STATE;

import org.jspecify.annotations.Nullable;

/** A reliable-connected QP, tied to its CM id. */
public final class QueuePair implements AutoCloseable {
  final long address;
  private final CmId id;
  private final int number;

  /** {@code receiveDepth} counts only where there is no shared queue. */
  public QueuePair(
      CmId id,
      ProtectionDomain domain,
      CompletionQueue completions,
      int sendDepth,
      @Nullable SharedReceiveQueue shared,
      int receiveDepth)
      throws VerbsException {
    this.id = id;
    try (Scratch scratch = new Scratch()) {
      long attributes = scratch.allocate(QP_INIT);
      QP_INIT_TYPE.set(attributes, IBV_QPT_RC);
      QP_INIT_SEND_CQ.set(attributes, completions.address);
      QP_INIT_RECV_CQ.set(attributes, completions.address);
      QP_INIT_MAX_SEND_WR.set(attributes, sendDepth);
      QP_INIT_MAX_SEND_SGE.set(attributes, 1);
      if (shared == null) {
        QP_INIT_MAX_RECV_WR.set(attributes, receiveDepth);
        QP_INIT_MAX_RECV_SGE.set(attributes, 1);
      } else {
        QP_INIT_SRQ.set(attributes, shared.address);
      }
      Call.RDMA_CREATE_QP.checked(id.address(), domain.address, attributes);
    }
    address = CM_ID_QP.get(id.address());
    number = QP_NUM.getInt(address);
  }

  public int number() {
    return number;
  }

  /** The CM has no option for this, and leaves the longest wait. */
  public void setMinRnrTimer(int code) throws VerbsException {
    try (Scratch scratch = new Scratch()) {
      long attributes = scratch.allocate(QP_ATTR);
      QP_MIN_RNR_TIMER.set(attributes, code);
      Call.IBV_MODIFY_QP.status(address, attributes, IBV_QP_MIN_RNR_TIMER);
    }
  }

  /** Stops all traffic and flushes posted work, as far as the device still can. */
  public void halt() {
    try (Scratch scratch = new Scratch()) {
      long attributes = scratch.allocate(QP_ATTR);
      QP_STATE.set(attributes, IBV_QPS_ERR);
      Call.IBV_MODIFY_QP.invoke(address, attributes, IBV_QP_STATE);
    }
  }

  @Override
  public void close() {
    Call.RDMA_DESTROY_QP.invoke(id.address());
  }
}
