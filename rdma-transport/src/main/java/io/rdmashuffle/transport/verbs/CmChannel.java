package io.rdmashuffle.transport.verbs;

import static io.rdmashuffle.transport.verbs.Constants.RDMA_PS_TCP;
import static io.rdmashuffle.transport.verbs.Structs.CM_CHANNEL_FD;

import org.jspecify.annotations.Nullable;

/** Where the events of a set of CM ids arrive. */
public final class CmChannel implements AutoCloseable {
  private final long address;

  public CmChannel() throws VerbsException {
    address = Call.RDMA_CREATE_EVENT_CHANNEL.pointer();
  }

  public int descriptor() {
    return CM_CHANNEL_FD.getInt(address);
  }

  public CmId createId() throws VerbsException {
    try (Scratch scratch = new Scratch()) {
      long id = scratch.pointer();
      Call.RDMA_CREATE_ID.checked(address, id, 0, RDMA_PS_TCP);
      return new CmId(Memory.get(id, Long.BYTES));
    }
  }

  /** The next event, already acknowledged, or null. */
  public @Nullable CmEvent nextEvent() throws VerbsException {
    try (Scratch scratch = new Scratch()) {
      long result = scratch.pointer();
      if (!Call.RDMA_GET_CM_EVENT.ready(address, result)) {
        return null;
      }
      long event = Memory.get(result, Long.BYTES);
      CmEvent copy = CmEvent.copyOf(event);
      Call.RDMA_ACK_CM_EVENT.invoke(event);
      return copy;
    }
  }

  @Override
  public void close() {
    Call.RDMA_DESTROY_EVENT_CHANNEL.invoke(address);
  }
}
