package io.rdmashuffle.spark.fetch;

import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Status;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.buffer.NettyManagedBuffer;
import org.apache.spark.network.buffer.NioManagedBuffer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Whether this executor believes what RDMA brings it. One damaged block or offset ends that for
 * every peer, since nothing tells which of the two cards changed it. For any thread.
 */
public final class Trust {
  private static final Logger LOG = LoggerFactory.getLogger(Trust.class);
  private static final int COMPARE_BYTES = 64 << 10;

  private final double verifyFraction;
  private final AtomicReference<Status.@Nullable Down> loss = new AtomicReference<>();

  public Trust(double verifyFraction) {
    this.verifyFraction = verifyFraction;
  }

  boolean isLost() {
    return loss.get() != null;
  }

  /** What this executor must report, given how its transport fares. */
  public Status statusGiven(Status ofTransport) {
    return Objects.requireNonNullElse(loss.get(), ofTransport);
  }

  boolean wantsSample() {
    return verifyFraction > 0 && ThreadLocalRandom.current().nextDouble() < verifyFraction;
  }

  /** Compares a block with its TCP copy, and is lost if they differ. */
  boolean confirms(String description, ManagedBuffer block, ManagedBuffer copy) throws IOException {
    try (InputStream ours = block.createInputStream();
        InputStream theirs = streamOf(copy)) {
      if (block.size() == copy.size() && beginAlike(ours, theirs, block.size())) {
        return true;
      }
    }
    lose(description + " differed from its TCP copy");
    return false;
  }

  void lose(String finding) {
    String explanation =
        finding
            + ". Earlier blocks may have been corrupt too, unless they"
            + " had checksums, as all of lz4 and our own zstd have. Check both cards and their"
            + " firmware.";
    if (loss.compareAndSet(null, new Status.Down(FallbackReason.VERIFY_MISMATCH, explanation))) {
      LOG.error("RDMA is off for good on this executor, using TCP: {}", explanation);
    }
  }

  /** Reading a Netty buffer's own stream would use the buffer up. */
  static InputStream streamOf(ManagedBuffer copy) throws IOException {
    return (copy instanceof NettyManagedBuffer ? new NioManagedBuffer(copy.nioByteBuffer()) : copy)
        .createInputStream();
  }

  /** Whether the first bytes of two streams are the same. If so, it has read exactly those. */
  public static boolean beginAlike(InputStream left, InputStream right, long bytes)
      throws IOException {
    byte[] ours = new byte[COMPARE_BYTES];
    byte[] theirs = new byte[COMPARE_BYTES];
    for (long done = 0; done < bytes; done += COMPARE_BYTES) {
      int length = (int) Math.min(COMPARE_BYTES, bytes - done);
      // Not readNBytes(length): its last, empty read would have lz4 decode one more frame.
      if (!Arrays.equals(
          ours,
          0,
          left.readNBytes(ours, 0, length),
          theirs,
          0,
          right.readNBytes(theirs, 0, length))) {
        return false;
      }
    }
    return true;
  }
}
