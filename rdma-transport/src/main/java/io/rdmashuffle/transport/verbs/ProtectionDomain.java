package io.rdmashuffle.transport.verbs;

import static io.rdmashuffle.transport.verbs.Constants.ECANCELED;
import static io.rdmashuffle.transport.verbs.Constants.EOVERFLOW;
import static io.rdmashuffle.transport.verbs.Constants.IBV_ACCESS_LOCAL_WRITE;
import static io.rdmashuffle.transport.verbs.Constants.IBV_ACCESS_ON_DEMAND;
import static io.rdmashuffle.transport.verbs.Constants.IBV_ACCESS_RELAXED_ORDERING;
import static io.rdmashuffle.transport.verbs.Constants.IBV_ACCESS_REMOTE_READ;
import static io.rdmashuffle.transport.verbs.Constants.IBV_ACCESS_REMOTE_WRITE;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The boundary of trust: every connection in it may use every region in it. Its regions share in
 * owning it, from before they are registered, so it outlives any thread that a disk holds up in
 * that call. For any thread.
 */
public final class ProtectionDomain implements AutoCloseable {
  /** No virtual address is this high, so a driver that ignores the iova fails every READ. */
  private static final long FIRST_REMOTE_ADDRESS = 1L << 60;

  /**
   * A remote address equals the virtual one modulo this. mlx4 picks a page size of up to 2 GiB by
   * the virtual address, and the card then finds the place in that page by the remote one.
   */
  private static final long CONGRUENCE = 1L << 31;

  final long address;
  final Context context;
  private final int ordering;
  private final AtomicLong nextRemoteAddress = new AtomicLong(FIRST_REMOTE_ADDRESS);

  private final AtomicInteger owners = new AtomicInteger(1);
  private volatile boolean closed;
  private volatile Runnable afterFreeing = () -> {};

  /** The library leaves out relaxed ordering where the kernel does not know it. */
  public ProtectionDomain(Context context, boolean relaxedOrdering) throws VerbsException {
    this.ordering = relaxedOrdering ? IBV_ACCESS_RELAXED_ORDERING : 0;
    this.address = Call.IBV_ALLOC_PD.pointer(context.address());
    this.context = context;
  }

  /** Registers memory that we post work on. A remotely writable buffer is a slot. */
  public MemoryRegion registerBuffer(long start, long sizeBytes, boolean remotelyWritable)
      throws VerbsException {
    int access = IBV_ACCESS_LOCAL_WRITE | (remotelyWritable ? IBV_ACCESS_REMOTE_WRITE : 0);
    return register(start, sizeBytes, start, access | ordering);
  }

  /**
   * Lets peers READ a mapping, at a remote address that is never used again. Keys alone would not
   * stop a stale READ from hitting another file, since mlx5 reuses a freed key at once.
   */
  public MemoryRegion expose(Mapping mapping, boolean onDemand) throws VerbsException {
    long offset = mapping.address() % CONGRUENCE;
    long span = ((offset + mapping.sizeBytes()) / CONGRUENCE + 1) * CONGRUENCE;
    // There is room for over three billion files. Past the end it stays negative.
    long base = nextRemoteAddress.getAndUpdate(next -> next < 0 ? next : next + span);
    if (base < 0 || base + span < 0) {
      throw Call.failure("finding an unused remote address", EOVERFLOW);
    }
    int access = IBV_ACCESS_REMOTE_READ | (onDemand ? IBV_ACCESS_ON_DEMAND : 0);
    return register(mapping.address(), mapping.sizeBytes(), base + offset, access | ordering);
  }

  private MemoryRegion register(long start, long sizeBytes, long iova, int access)
      throws VerbsException {
    if (closed || owners.getAndUpdate(count -> count == 0 ? 0 : count + 1) == 0) {
      throw Call.failure("registering memory after RDMA has stopped", ECANCELED);
    }
    try {
      long handle = Call.IBV_REG_MR_IOVA2.pointer(address, start, sizeBytes, iova, access);
      return new MemoryRegion(context, address, handle, iova, sizeBytes, this::release);
    } catch (VerbsException e) {
      release();
      throw e;
    }
  }

  private void release() {
    if (owners.decrementAndGet() == 0) {
      Call.IBV_DEALLOC_PD.release(address);
      afterFreeing.run();
    }
  }

  /** Frees it, and then what it stands on, as soon as its last region is closed. */
  public void closeThen(Runnable freeContext) {
    afterFreeing = freeContext;
    close();
  }

  @Override
  public void close() {
    closed = true;
    release();
  }
}
