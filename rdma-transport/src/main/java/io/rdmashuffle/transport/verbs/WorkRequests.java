package io.rdmashuffle.transport.verbs;

import static io.rdmashuffle.transport.verbs.Constants.IBV_SEND_SIGNALED;
import static io.rdmashuffle.transport.verbs.Constants.IBV_WR_RDMA_READ;
import static io.rdmashuffle.transport.verbs.Constants.IBV_WR_RDMA_WRITE;
import static io.rdmashuffle.transport.verbs.Constants.IBV_WR_RDMA_WRITE_WITH_IMM;
import static io.rdmashuffle.transport.verbs.Constants.IBV_WR_SEND;
import static io.rdmashuffle.transport.verbs.Structs.CONTEXT_POST_RECV;
import static io.rdmashuffle.transport.verbs.Structs.CONTEXT_POST_SEND;
import static io.rdmashuffle.transport.verbs.Structs.CONTEXT_POST_SRQ_RECV;
import static io.rdmashuffle.transport.verbs.Structs.QP_CONTEXT;
import static io.rdmashuffle.transport.verbs.Structs.RECV_ID;
import static io.rdmashuffle.transport.verbs.Structs.RECV_NUM_SGE;
import static io.rdmashuffle.transport.verbs.Structs.RECV_SG_LIST;
import static io.rdmashuffle.transport.verbs.Structs.RECV_WR;
import static io.rdmashuffle.transport.verbs.Structs.SEND_FLAGS;
import static io.rdmashuffle.transport.verbs.Structs.SEND_ID;
import static io.rdmashuffle.transport.verbs.Structs.SEND_IMMEDIATE;
import static io.rdmashuffle.transport.verbs.Structs.SEND_NEXT;
import static io.rdmashuffle.transport.verbs.Structs.SEND_NUM_SGE;
import static io.rdmashuffle.transport.verbs.Structs.SEND_OPCODE;
import static io.rdmashuffle.transport.verbs.Structs.SEND_REMOTE_ADDRESS;
import static io.rdmashuffle.transport.verbs.Structs.SEND_RKEY;
import static io.rdmashuffle.transport.verbs.Structs.SEND_SG_LIST;
import static io.rdmashuffle.transport.verbs.Structs.SEND_WR;
import static io.rdmashuffle.transport.verbs.Structs.SGE;
import static io.rdmashuffle.transport.verbs.Structs.SGE_ADDRESS;
import static io.rdmashuffle.transport.verbs.Structs.SGE_LENGTH;
import static io.rdmashuffle.transport.verbs.Structs.SGE_LKEY;

/** Builds work requests in reused memory and posts them. For one thread. */
public final class WorkRequests implements AutoCloseable {
  public static final int MAX_CHAIN = 64;

  /** What a request on the send queue does. */
  public enum Opcode {
    READ(IBV_WR_RDMA_READ),
    SEND(IBV_WR_SEND),
    WRITE(IBV_WR_RDMA_WRITE),
    WRITE_WITH_IMMEDIATE(IBV_WR_RDMA_WRITE_WITH_IMM);

    private final int code;

    Opcode(int code) {
      this.code = code;
    }
  }

  private final Scratch scratch = new Scratch();
  private final long chain = scratch.allocate((long) MAX_CHAIN * SEND_WR.sizeBytes());
  private final long ranges = scratch.allocate((long) MAX_CHAIN * SGE.sizeBytes());
  private final long receive = scratch.allocate(RECV_WR);
  private final long receiveRange = scratch.allocate(SGE);
  private final long refused = scratch.pointer();
  private int length;

  public int chainLength() {
    return length;
  }

  /** Adds a request to the chain. A SEND ignores the remote arguments. */
  public void append(
      long workId,
      Opcode opcode,
      MemoryRegion local,
      int offset,
      int lengthBytes,
      long remoteAddress,
      int remoteKey,
      int immediate) {
    long request = SEND_WR.element(chain, length);
    long range = SGE.element(ranges, length);
    describe(range, local, offset, lengthBytes);
    SEND_ID.set(request, workId);
    SEND_NEXT.set(request, request + SEND_WR.sizeBytes());
    SEND_SG_LIST.set(request, range);
    SEND_NUM_SGE.set(request, 1);
    SEND_OPCODE.set(request, opcode.code);
    SEND_FLAGS.set(request, 0);
    SEND_IMMEDIATE.set(request, Integer.reverseBytes(immediate));
    SEND_REMOTE_ADDRESS.set(request, remoteAddress);
    SEND_RKEY.set(request, remoteKey);
    length++;
  }

  /** Posts the chain with only its last request signalled. After a failure, some may be live. */
  public void postChain(QueuePair queuePair) throws VerbsException {
    long last = SEND_WR.element(chain, length - 1);
    SEND_NEXT.set(last, 0);
    SEND_FLAGS.set(last, IBV_SEND_SIGNALED);
    length = 0;
    post(CONTEXT_POST_SEND, QP_CONTEXT.get(queuePair.address), queuePair.address, chain);
  }

  public void postReceive(
      QueuePair queuePair, long workId, MemoryRegion local, int offset, int lengthBytes)
      throws VerbsException {
    prepareReceive(workId, local, offset, lengthBytes);
    post(CONTEXT_POST_RECV, QP_CONTEXT.get(queuePair.address), queuePair.address, receive);
  }

  public void postReceive(
      SharedReceiveQueue shared, long workId, MemoryRegion local, int offset, int lengthBytes)
      throws VerbsException {
    prepareReceive(workId, local, offset, lengthBytes);
    post(CONTEXT_POST_SRQ_RECV, shared.context.address(), shared.address, receive);
  }

  private void prepareReceive(long workId, MemoryRegion local, int offset, int lengthBytes) {
    describe(receiveRange, local, offset, lengthBytes);
    RECV_ID.set(receive, workId);
    RECV_SG_LIST.set(receive, receiveRange);
    RECV_NUM_SGE.set(receive, 1);
  }

  private static void describe(long range, MemoryRegion local, int offset, int lengthBytes) {
    SGE_ADDRESS.set(range, local.address() + offset);
    SGE_LENGTH.set(range, lengthBytes);
    SGE_LKEY.set(range, local.localKey());
  }

  private void post(Field verb, long context, long queue, long first) throws VerbsException {
    Memory.set(refused, Long.BYTES, 0);
    int error = Jvm.FOREIGN.callVerb(verb.get(context), queue, first, refused);
    // siw returns negative errors, and can return zero after refusing part of a chain.
    if (error != 0 || Memory.get(refused, Long.BYTES) != 0) {
      throw Call.failure(verb.path().replace("ops.", "ibv_"), Math.abs(error));
    }
  }

  @Override
  public void close() {
    scratch.close();
  }
}
