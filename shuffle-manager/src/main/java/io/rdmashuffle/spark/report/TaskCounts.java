package io.rdmashuffle.spark.report;

import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.StockReason;
import io.rdmashuffle.transport.api.Version;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Counts what one task does, for that task and in its executor's metrics. For any thread.
 *
 * <pre>release:4 isOff:1 counts</pre>
 */
public final class TaskCounts {
  /** Another release numbers its counts differently. */
  private static final int RELEASE = Version.NUMBER.hashCode();

  private final Counts task = new Counts();
  private final Counts executor;
  private volatile boolean isOff;

  public TaskCounts(RdmaMetrics executor) {
    this.executor = executor.counts();
  }

  public void countRdma(long bytes, boolean pushed) {
    task.addRdma(bytes, pushed ? bytes : 0);
    executor.addRdma(bytes, pushed ? bytes : 0);
  }

  public void countTcp(long bytes, FallbackReason reason) {
    task.addTcp(bytes, reason);
    executor.addTcp(bytes, reason);
  }

  public void countUse(Step step, StockReason reason) {
    task.addUse(step, reason);
    executor.addUse(step, reason);
  }

  public void countSaved(long bytes) {
    task.addSaved(bytes);
    executor.addSaved(bytes);
  }

  public void countComparison(boolean differs) {
    task.addComparison(differs);
    executor.addComparison(differs);
  }

  /** Its session has turned us off, so Spark fetches its blocks where we can't count them. */
  public void markOff() {
    isOff = true;
  }

  byte[] encode() {
    ByteBuffer out =
        ByteBuffer.allocate(Integer.BYTES + 1 + (1 + Long.BYTES) * Counts.NAMES.size());
    task.writeTo(out.putInt(RELEASE).put((byte) (isOff ? 1 : 0)));
    return Arrays.copyOf(out.array(), out.position());
  }

  /**
   * A task's counts, made to add up to the remote bytes that Spark counted for it. Spark leaves out
   * blocks that came too late to be read, and we never see those that it fetched without us.
   */
  static Counts settle(byte @Nullable [] encoded, long sparksBytes) {
    ByteBuffer in = ByteBuffer.wrap(encoded == null ? new byte[Integer.BYTES] : encoded);
    boolean isKnown = in.getInt() == RELEASE;
    boolean wasOff = isKnown && in.get() == 1;
    Counts counts = isKnown ? Counts.readFrom(in) : new Counts();
    long unread = counts.rdmaBytes() + counts.tcpBytes() - sparksBytes;
    if (unread < 0) {
      counts.addTcp(-unread, wasOff ? FallbackReason.MODE_OFF : FallbackReason.UNCOUNTED);
    } else if (unread > 0) {
      for (FallbackReason reason : counts.reasons()) {
        long bytes = Math.min(unread, counts.tcpBytes(reason));
        counts.addTcp(-bytes, reason);
        unread -= bytes;
      }
      counts.addRdma(-unread, Math.min(0, counts.rdmaBytes() - unread - counts.pushedBytes()));
    }
    return counts;
  }
}
