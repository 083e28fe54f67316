package io.rdmashuffle.spark.fetch;

import io.rdmashuffle.spark.report.TaskCounts;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Status;
import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.commons.io.IOUtils;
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
  boolean confirms(String description, ManagedBuffer block, ManagedBuffer copy, TaskCounts counts)
      throws IOException {
    try (InputStream ours = block.createInputStream();
        InputStream theirs = streamOf(copy)) {
      boolean isSame = IOUtils.contentEquals(ours, theirs);
      counts.countComparison(!isSame);
      if (isSame) {
        return true;
      }
    }
    lose(description + " differed from its TCP copy");
    return false;
  }

  void lose(String finding) {
    String explanation = finding + ". Check both cards and their firmware.";
    if (loss.compareAndSet(null, new Status.Down(FallbackReason.VERIFY_MISMATCH, explanation))) {
      LOG.error("RDMA is off for good on this executor, using TCP: {}", explanation);
    }
  }

  /** Reading a Netty buffer's own stream would use the buffer up. */
  private static InputStream streamOf(ManagedBuffer copy) throws IOException {
    return (copy instanceof NettyManagedBuffer ? new NioManagedBuffer(copy.nioByteBuffer()) : copy)
        .createInputStream();
  }
}
