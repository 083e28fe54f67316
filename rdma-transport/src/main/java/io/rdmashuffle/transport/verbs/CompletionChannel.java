package io.rdmashuffle.transport.verbs;

import static io.rdmashuffle.transport.verbs.Structs.COMP_CHANNEL_FD;

/** The descriptor through which any number of CQs say that they have a completion. */
public final class CompletionChannel implements AutoCloseable {
  final long address;
  private final Scratch scratch = new Scratch();
  private final long event;

  public CompletionChannel(Context context) throws VerbsException {
    address = Call.IBV_CREATE_COMP_CHANNEL.pointer(context.address());
    event = scratch.allocate(2 * Long.BYTES);
  }

  public int descriptor() {
    return COMP_CHANNEL_FD.getInt(address);
  }

  /** The address of a CQ that has sent its notification and needs arming again, or zero. */
  public long takeNotification() throws VerbsException {
    if (!Call.IBV_GET_CQ_EVENT.ready(address, event, event + Long.BYTES)) {
      return 0;
    }
    long queue = Memory.get(event, Long.BYTES);
    Call.IBV_ACK_CQ_EVENTS.invoke(queue, 1);
    return queue;
  }

  @Override
  public void close() {
    Call.IBV_DESTROY_COMP_CHANNEL.release(address);
    scratch.close();
  }
}
