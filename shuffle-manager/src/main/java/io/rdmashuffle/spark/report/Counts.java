package io.rdmashuffle.spark.report;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.StockReason;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What a task, a stage, an executor or all of them have counted. Metrics and event logs know each
 * count by its name. For any thread.
 */
@SuppressWarnings("EnumOrdinal") // Each block is counted, so that must not allocate or look up.
public final class Counts {
  private static final int RDMA = 0;
  private static final int PUSHED = 1;
  private static final int TCP = 2;
  private static final int FIRST_REASON = 3;
  private static final int FIRST_USE = FIRST_REASON + FallbackReason.values().length;
  private static final int STOCK_REASONS = StockReason.values().length;
  private static final int USES = Step.values().length * STOCK_REASONS;
  private static final int SAVED = FIRST_USE + USES;
  private static final int COMPARED = SAVED + 1;
  private static final int DIFFERING = SAVED + 2;
  private static final int TASK_MILLIS = SAVED + 3;
  private static final int CPU_MICROS = SAVED + 4;
  private static final int FIRST_USE_BYTES = SAVED + 5;

  /** In the order of the values. */
  static final List<String> NAMES =
      Stream.of(
              Stream.of("rdmaBytesRead", "pushedBytesRead", "tcpBytesRead"),
              Stream.of(FallbackReason.values()).map(reason -> "fallbackBytes." + reason.label()),
              Stream.of(Step.values())
                  .flatMap(step -> Stream.of(StockReason.values()).map(step::metric)),
              Stream.of(
                  "bytesSaved", "blocksCompared", "blocksDiffering", "taskMillis", "taskCpuMicros"),
              Stream.of(Step.values())
                  .flatMap(step -> Stream.of(StockReason.values()).map(step::bytesMetric)))
          .flatMap(names -> names)
          .toList();

  /** The driver takes the others from Spark's own metrics of each task. */
  static final List<String> EXECUTORS_NAMES = NAMES.subList(0, TASK_MILLIS);

  private final AtomicLongArray values = new AtomicLongArray(NAMES.size());

  /** Names of anything else are left out. */
  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public static Counts named(Map<String, Long> byName) {
    Counts counts = new Counts();
    for (int i = 0; i < NAMES.size(); i++) {
      counts.values.set(i, byName.getOrDefault(NAMES.get(i), 0L));
    }
    return counts;
  }

  /** Those that are not zero. */
  @JsonValue
  public Map<String, Long> byName() {
    return byName(NAMES.size());
  }

  Map<String, Long> bytesByName() {
    return byName(FIRST_USE);
  }

  private Map<String, Long> byName(int end) {
    Map<String, Long> byName = new TreeMap<>();
    IntStream.range(0, end)
        .filter(i -> values.get(i) != 0)
        .forEach(i -> byName.put(NAMES.get(i), values.get(i)));
    return byName;
  }

  long get(String name) {
    return values.get(NAMES.indexOf(name));
  }

  /** By READ and by push together. */
  long rdmaBytes() {
    return values.get(RDMA);
  }

  long pushedBytes() {
    return values.get(PUSHED);
  }

  long tcpBytes() {
    return values.get(TCP);
  }

  long tcpBytes(FallbackReason reason) {
    return values.get(FIRST_REASON + reason.ordinal());
  }

  long uses(Step step, StockReason reason) {
    return values.get(placeOf(step, reason));
  }

  long bytes(Step step, StockReason reason) {
    return values.get(placeOfBytes(step, reason));
  }

  /** What Spark's writer would have written more than ours, by the samples of its codec. */
  long savedBytes() {
    return values.get(SAVED);
  }

  long comparedBlocks() {
    return values.get(COMPARED);
  }

  long differingBlocks() {
    return values.get(DIFFERING);
  }

  long taskMillis() {
    return values.get(TASK_MILLIS);
  }

  long cpuMillis() {
    return values.get(CPU_MICROS) / 1000;
  }

  boolean hasShuffled() {
    return IntStream.range(0, SAVED).anyMatch(i -> values.get(i) != 0);
  }

  private static int placeOfBytes(Step step, StockReason reason) {
    return placeOf(step, reason) - FIRST_USE + FIRST_USE_BYTES;
  }

  private static int placeOf(Step step, StockReason reason) {
    return FIRST_USE + reason.ordinal() + step.ordinal() * STOCK_REASONS;
  }

  /** By READ, by push and by TCP. */
  List<Long> byTransport() {
    return List.of(rdmaBytes() - pushedBytes(), pushedBytes(), tcpBytes());
  }

  /** The reasons for TCP that cost any bytes, the costliest first. */
  List<FallbackReason> reasons() {
    return Stream.of(FallbackReason.values())
        .filter(reason -> tcpBytes(reason) > 0)
        .sorted(Comparator.comparingLong(reason -> -tcpBytes(reason)))
        .toList();
  }

  void addRdma(long bytes, long ofThemPushed) {
    values.addAndGet(RDMA, bytes);
    values.addAndGet(PUSHED, ofThemPushed);
  }

  void addTcp(long bytes, FallbackReason reason) {
    values.addAndGet(TCP, bytes);
    values.addAndGet(FIRST_REASON + reason.ordinal(), bytes);
  }

  void addUse(Step step, StockReason reason) {
    values.incrementAndGet(placeOf(step, reason));
  }

  void addSaved(long bytes) {
    values.addAndGet(SAVED, bytes);
  }

  void addComparison(boolean differs) {
    values.incrementAndGet(COMPARED);
    values.addAndGet(DIFFERING, differs ? 1 : 0);
  }

  void addTime(long taskMillis, long cpuNanos) {
    values.addAndGet(TASK_MILLIS, taskMillis);
    values.addAndGet(CPU_MICROS, cpuNanos / 1000);
  }

  /** Spark counts a task's shuffles together, so those of different paths get equal shares. */
  void shareOut(Step step, long bytes) {
    long all = Stream.of(StockReason.values()).mapToLong(reason -> uses(step, reason)).sum();
    for (StockReason reason : StockReason.values()) {
      values.addAndGet(placeOfBytes(step, reason), bytes * uses(step, reason) / Math.max(1, all));
    }
  }

  Counts plus(Counts more) {
    Counts sums = new Counts();
    for (int i = 0; i < NAMES.size(); i++) {
      sums.values.set(i, values.get(i) + more.values.get(i));
    }
    return sums;
  }

  /** As {@code (place:1 value:8)} for each that is not zero. */
  void writeTo(ByteBuffer out) {
    for (int i = 0; i < NAMES.size(); i++) {
      if (values.get(i) != 0) {
        out.put((byte) i).putLong(values.get(i));
      }
    }
  }

  static Counts readFrom(ByteBuffer in) {
    Counts counts = new Counts();
    while (in.hasRemaining()) {
      counts.values.set(in.get(), in.getLong());
    }
    return counts;
  }
}
