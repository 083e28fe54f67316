package io.rdmashuffle.transport.verbs;

import static io.rdmashuffle.transport.verbs.Constants.IBV_WC_RECV_RDMA_WITH_IMM;
import static io.rdmashuffle.transport.verbs.Constants.IBV_WC_REM_ACCESS_ERR;
import static io.rdmashuffle.transport.verbs.Constants.IBV_WC_RETRY_EXC_ERR;
import static io.rdmashuffle.transport.verbs.Constants.IBV_WC_SUCCESS;
import static io.rdmashuffle.transport.verbs.Constants.IBV_WC_WR_FLUSH_ERR;
import static io.rdmashuffle.transport.verbs.Structs.COMP_CHANNEL_FD;
import static io.rdmashuffle.transport.verbs.Structs.CONTEXT_POLL_CQ;
import static io.rdmashuffle.transport.verbs.Structs.CONTEXT_REQ_NOTIFY_CQ;
import static io.rdmashuffle.transport.verbs.Structs.WC;
import static io.rdmashuffle.transport.verbs.Structs.WC_BYTE_LEN;
import static io.rdmashuffle.transport.verbs.Structs.WC_ID;
import static io.rdmashuffle.transport.verbs.Structs.WC_IMMEDIATE;
import static io.rdmashuffle.transport.verbs.Structs.WC_OPCODE;
import static io.rdmashuffle.transport.verbs.Structs.WC_QP_NUM;
import static io.rdmashuffle.transport.verbs.Structs.WC_STATUS;

/** A CQ with its channel. The accessors take an index into the batch of the last poll. */
public final class CompletionQueue implements AutoCloseable {
  public static final int BATCH = 64;

  final long address;
  private final Context context;
  private final long channel;
  private final Scratch scratch = new Scratch();
  private final long batch;
  private final long eventSource;

  public CompletionQueue(Context context, int capacity) throws VerbsException {
    this.context = context;
    channel = Call.IBV_CREATE_COMP_CHANNEL.pointer(context.address());
    try {
      address = Call.IBV_CREATE_CQ.pointer(context.address(), capacity, 0, channel, 0);
    } catch (VerbsException e) {
      Call.IBV_DESTROY_COMP_CHANNEL.release(channel);
      throw e;
    }
    batch = scratch.allocate((long) BATCH * WC.sizeBytes());
    eventSource = scratch.allocate(2 * Long.BYTES);
  }

  public long address() {
    return address;
  }

  public int descriptor() {
    return COMP_CHANNEL_FD.getInt(channel);
  }

  /** Asks for one notification, of a completion that comes after this call. */
  public void arm() throws VerbsException {
    int error = Foreign.JVM.callVerb(CONTEXT_REQ_NOTIFY_CQ.get(context.address()), address, 0, 0);
    if (error != 0) {
      throw new VerbsException("ibv_req_notify_cq", Math.abs(error));
    }
  }

  /** Says whether there was a notification; if so the queue needs arming again. */
  public boolean takeNotification() throws VerbsException {
    if (!Call.IBV_GET_CQ_EVENT.ready(channel, eventSource, eventSource + Long.BYTES)) {
      return false;
    }
    Call.IBV_ACK_CQ_EVENTS.invoke(address, 1);
    return true;
  }

  public int poll() throws VerbsException {
    int count = Foreign.JVM.callVerb(CONTEXT_POLL_CQ.get(context.address()), address, BATCH, batch);
    if (count < 0) {
      throw new VerbsException("ibv_poll_cq", -count);
    }
    return count;
  }

  public long workId(int index) {
    return WC_ID.get(WC.element(batch, index));
  }

  public int queuePairNumber(int index) {
    return WC_QP_NUM.getInt(WC.element(batch, index));
  }

  /** On a failed completion only wr_id, status and qp_num are valid. */
  public boolean succeeded(int index) {
    return status(index) == IBV_WC_SUCCESS;
  }

  /** The QP had already failed: the cause is an earlier completion or event. */
  public boolean flushed(int index) {
    return status(index) == IBV_WC_WR_FLUSH_ERR;
  }

  /** The peer has no such memory, or not any more. */
  public boolean deniedAccess(int index) {
    return status(index) == IBV_WC_REM_ACCESS_ERR;
  }

  public boolean unanswered(int index) {
    return status(index) == IBV_WC_RETRY_EXC_ERR;
  }

  public String statusText(int index) {
    return Call.IBV_WC_STATUS_STR.text(status(index));
  }

  public int lengthBytes(int index) {
    return WC_BYTE_LEN.getInt(WC.element(batch, index));
  }

  public boolean isRemoteWrite(int index) {
    return WC_OPCODE.getInt(WC.element(batch, index)) == IBV_WC_RECV_RDMA_WITH_IMM;
  }

  public int immediate(int index) {
    return Integer.reverseBytes(WC_IMMEDIATE.getInt(WC.element(batch, index)));
  }

  private int status(int index) {
    return WC_STATUS.getInt(WC.element(batch, index));
  }

  @Override
  public void close() {
    Call.IBV_DESTROY_CQ.release(address);
    Call.IBV_DESTROY_COMP_CHANNEL.release(channel);
    scratch.close();
  }
}
