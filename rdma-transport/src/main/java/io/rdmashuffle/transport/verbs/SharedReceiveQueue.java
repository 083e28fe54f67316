package io.rdmashuffle.transport.verbs;

import static io.rdmashuffle.transport.verbs.Structs.SRQ_INIT;
import static io.rdmashuffle.transport.verbs.Structs.SRQ_INIT_MAX_SGE;
import static io.rdmashuffle.transport.verbs.Structs.SRQ_INIT_MAX_WR;

/** An SRQ. */
public final class SharedReceiveQueue implements AutoCloseable {
  final long address;
  final Context context;

  public SharedReceiveQueue(ProtectionDomain domain, int depth) throws VerbsException {
    context = domain.context;
    try (Scratch scratch = new Scratch()) {
      long attributes = scratch.allocate(SRQ_INIT);
      SRQ_INIT_MAX_WR.set(attributes, depth);
      SRQ_INIT_MAX_SGE.set(attributes, 1);
      address = Call.IBV_CREATE_SRQ.pointer(domain.address, attributes);
    }
  }

  public long address() {
    return address;
  }

  @Override
  public void close() {
    Call.IBV_DESTROY_SRQ.release(address);
  }
}
