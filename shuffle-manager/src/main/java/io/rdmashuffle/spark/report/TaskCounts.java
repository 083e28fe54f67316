package io.rdmashuffle.spark.report;

import io.rdmashuffle.spark.compat.DriverRpc;
import io.rdmashuffle.transport.api.FallbackReason;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Counts what one task does, for that task and in its executor's metrics. For any thread. */
public final class TaskCounts {
  private static final FallbackReason[] REASONS = FallbackReason.values();
  private static final String OFF = Counts.nameOf(FallbackReason.MODE_OFF);

  private final RdmaMetrics executor;
  private final Map<String, Long> uses = new HashMap<>();
  private final long[] tcpBytesByReason = new long[REASONS.length];
  private long rdmaBytes;
  private long pushedBytes;
  private boolean isOff;

  public TaskCounts(RdmaMetrics executor) {
    this.executor = executor;
  }

  public synchronized void countRdma(long bytes, boolean pushed) {
    executor.countRdma(bytes, pushed);
    rdmaBytes += bytes;
    pushedBytes += pushed ? bytes : 0;
  }

  @SuppressWarnings("EnumOrdinal") // Called for each block, so it must not allocate.
  public synchronized void countTcp(long bytes, FallbackReason reason) {
    executor.countTcp(bytes, reason);
    tcpBytesByReason[reason.ordinal()] += bytes;
  }

  /** The task uses Spark's writer or reader for that reason or, with none, ours. */
  public synchronized void countUse(Step step, @Nullable StockReason reason) {
    executor.countUse(step, reason);
    uses.merge(step.metric(reason), 1L, Long::sum);
  }

  /** Its session has turned us off, so Spark fetches its blocks where we can't count them. */
  public synchronized void markOff() {
    isOff = true;
  }

  synchronized byte[] encode() throws IOException {
    Map<String, Long> counts = new HashMap<>(uses);
    counts.put(Counts.RDMA, rdmaBytes);
    counts.put(Counts.PUSHED, pushedBytes);
    for (int i = 0; i < REASONS.length; i++) {
      if (tcpBytesByReason[i] > 0) {
        countTcp(tcpBytesByReason[i], Counts.nameOf(REASONS[i]), counts);
      }
    }
    counts.values().removeIf(count -> count == 0);
    if (isOff) {
      counts.put(OFF, 0L);
    }
    return DriverRpc.encode(out -> Counts.write(counts, out));
  }

  /**
   * A task's counts, made to add up to the remote bytes that Spark counted for it. Spark leaves out
   * blocks that came too late to be read, and we never see those that it fetched without us.
   */
  static Map<String, Long> settle(byte @Nullable [] encoded, long sparksBytes) throws IOException {
    Map<String, Long> counts =
        encoded == null
            ? new TreeMap<>()
            : Counts.read(new DataInputStream(new ByteArrayInputStream(encoded)));
    long unseen = sparksBytes - Counts.get(counts, Counts.RDMA) - Counts.get(counts, Counts.TCP);
    if (unseen > 0) {
      countTcp(
          unseen, counts.containsKey(OFF) ? OFF : Counts.nameOf(FallbackReason.UNCOUNTED), counts);
    } else if (unseen < 0) {
      long unread = -unseen;
      for (FallbackReason reason : Counts.reasons(counts)) {
        long bytes = Math.min(unread, Counts.get(counts, Counts.nameOf(reason)));
        countTcp(-bytes, Counts.nameOf(reason), counts);
        unread -= bytes;
      }
      long rdma = Counts.get(counts, Counts.RDMA) - unread;
      counts.put(Counts.RDMA, rdma);
      counts.put(Counts.PUSHED, Math.min(rdma, Counts.get(counts, Counts.PUSHED)));
    }
    counts.values().removeIf(count -> count == 0);
    return counts;
  }

  private static void countTcp(long bytes, String reason, Map<String, Long> counts) {
    Counts.add(Map.of(Counts.TCP, bytes, reason, bytes), counts);
  }
}
