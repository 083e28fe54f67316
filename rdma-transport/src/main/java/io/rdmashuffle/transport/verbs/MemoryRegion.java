package io.rdmashuffle.transport.verbs;

import static io.rdmashuffle.transport.verbs.Constants.IBV_ADVISE_MR_ADVICE_PREFETCH;
import static io.rdmashuffle.transport.verbs.Structs.EXTENDED_ADVISE_MR;
import static io.rdmashuffle.transport.verbs.Structs.MR_LKEY;
import static io.rdmashuffle.transport.verbs.Structs.MR_RKEY;
import static io.rdmashuffle.transport.verbs.Structs.SGE;
import static io.rdmashuffle.transport.verbs.Structs.SGE_ADDRESS;
import static io.rdmashuffle.transport.verbs.Structs.SGE_LENGTH;
import static io.rdmashuffle.transport.verbs.Structs.SGE_LKEY;

/** Registered memory. Closing it leaves the memory mapped. */
public final class MemoryRegion implements AutoCloseable {
  private static final long PREFETCH_BYTES = 1 << 30;

  private final Context context;
  private final long domain;
  private final Runnable afterClosing;
  private final long handle;
  private final long address;
  private final long sizeBytes;
  private final int localKey;
  private final int remoteKey;

  /** Takes over the handle. */
  MemoryRegion(
      Context context, long domain, long handle, long iova, long sizeBytes, Runnable afterClosing) {
    this.context = context;
    this.domain = domain;
    this.handle = handle;
    this.afterClosing = afterClosing;
    this.address = iova;
    this.sizeBytes = sizeBytes;
    this.localKey = MR_LKEY.getInt(handle);
    this.remoteKey = MR_RKEY.getInt(handle);
  }

  /** The address that work requests name, here and on peers. */
  public long address() {
    return address;
  }

  public int localKey() {
    return localKey;
  }

  public int remoteKey() {
    return remoteKey;
  }

  /** Asks the device to page in an on-demand region. If it doesn't, READs are only slower. */
  public void prefetch() {
    long advise = context.extendedVerb(EXTENDED_ADVISE_MR);
    try (Scratch scratch = new Scratch()) {
      long range = scratch.allocate(SGE);
      SGE_LKEY.set(range, localKey);
      for (long done = 0; advise != 0 && done < sizeBytes; done += PREFETCH_BYTES) {
        SGE_ADDRESS.set(range, address + done);
        SGE_LENGTH.set(range, Math.min(PREFETCH_BYTES, sizeBytes - done));
        Jvm.FOREIGN.call(advise, domain, IBV_ADVISE_MR_ADVICE_PREFETCH, 0, range, 1, 0);
      }
    }
  }

  @Override
  public void close() {
    Call.IBV_DEREG_MR.release(handle);
    afterClosing.run();
  }
}
