package io.rdmashuffle.transport.verbs;

import static io.rdmashuffle.transport.verbs.Constants.IBV_WC_RECV_RDMA_WITH_IMM;
import static io.rdmashuffle.transport.verbs.Constants.IBV_WC_REM_ACCESS_ERR;
import static io.rdmashuffle.transport.verbs.Constants.IBV_WC_RETRY_EXC_ERR;
import static io.rdmashuffle.transport.verbs.Constants.IBV_WC_SUCCESS;
import static io.rdmashuffle.transport.verbs.Constants.IBV_WC_WR_FLUSH_ERR;
import static io.rdmashuffle.transport.verbs.Structs.CONTEXT_POLL_CQ;
import static io.rdmashuffle.transport.verbs.Structs.CONTEXT_REQ_NOTIFY_CQ;
import static io.rdmashuffle.transport.verbs.Structs.WC;
import static io.rdmashuffle.transport.verbs.Structs.WC_BYTE_LEN;
import static io.rdmashuffle.transport.verbs.Structs.WC_ID;
import static io.rdmashuffle.transport.verbs.Structs.WC_IMMEDIATE;
import static io.rdmashuffle.transport.verbs.Structs.WC_OPCODE;
import static io.rdmashuffle.transport.verbs.Structs.WC_QP_NUM;
import static io.rdmashuffle.transport.verbs.Structs.WC_STATUS;

import org.jspecify.annotations.Nullable;

/** A CQ. The accessors take an index into the batch of the last poll. */
public final class CompletionQueue implements AutoCloseable {
  public static final int BATCH = 64;

  final long address;
  private final Context context;
  private final Scratch scratch = new Scratch();
  private final long batch;

  public CompletionQueue(Context context, int capacity, @Nullable CompletionChannel channel)
      throws VerbsException {
    this.context = context;
    address =
        Call.IBV_CREATE_CQ.pointer(
            context.address(), capacity, 0, channel == null ? 0 : channel.address, 0);
    batch = scratch.allocate((long) BATCH * WC.sizeBytes());
  }

  public long address() {
    return address;
  }

  /** Asks for one notification, of a completion that comes after this call. */
  public void arm() throws VerbsException {
    int error = Jvm.FOREIGN.callVerb(CONTEXT_REQ_NOTIFY_CQ.get(context.address()), address, 0, 0);
    if (error != 0) {
      throw Call.failure("ibv_req_notify_cq", Math.abs(error));
    }
  }

  public int poll() throws VerbsException {
    int count = Jvm.FOREIGN.callVerb(CONTEXT_POLL_CQ.get(context.address()), address, BATCH, batch);
    if (count < 0) {
      throw Call.failure("ibv_poll_cq", -count);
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
    scratch.close();
  }
}
