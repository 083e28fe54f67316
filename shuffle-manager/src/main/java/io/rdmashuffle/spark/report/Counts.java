package io.rdmashuffle.spark.report;

import io.rdmashuffle.transport.api.FallbackReason;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Counters by their metrics' names, of a task, a stage, an executor or all. A missing one is 0. */
final class Counts {
  static final String RDMA = "rdmaBytesRead";
  static final String PUSHED = "pushedBytesRead";
  static final String TCP = "tcpBytesRead";
  static final List<String> BYTES =
      Stream.concat(
              Stream.of(RDMA, PUSHED, TCP), Stream.of(FallbackReason.values()).map(Counts::nameOf))
          .toList();
  static final List<String> ALL = Stream.concat(BYTES.stream(), Step.metrics()).toList();

  private Counts() {}

  static String nameOf(FallbackReason reason) {
    return "fallbackBytes." + reason.label();
  }

  static long get(Map<String, Long> counts, String name) {
    return counts.getOrDefault(name, 0L);
  }

  static void add(Map<String, Long> more, Map<String, Long> sums) {
    more.forEach((name, count) -> sums.merge(name, count, Long::sum));
  }

  /** By READ, by push and by TCP. */
  static List<Long> byTransport(Map<String, Long> counts) {
    return List.of(get(counts, RDMA) - get(counts, PUSHED), get(counts, PUSHED), get(counts, TCP));
  }

  /** The reasons that cost any bytes, the costliest first. */
  static List<FallbackReason> reasons(Map<String, Long> counts) {
    return Stream.of(FallbackReason.values())
        .filter(reason -> get(counts, nameOf(reason)) > 0)
        .sorted(Comparator.comparingLong(reason -> -get(counts, nameOf(reason))))
        .toList();
  }

  /** As {@code count:2 count × (name:utf value:8)}. */
  static void write(Map<String, Long> counts, DataOutputStream out) throws IOException {
    out.writeShort(counts.size());
    for (Map.Entry<String, Long> entry : counts.entrySet()) {
      out.writeUTF(entry.getKey());
      out.writeLong(entry.getValue());
    }
  }

  static Map<String, Long> read(DataInputStream in) throws IOException {
    Map<String, Long> counts = new TreeMap<>();
    for (int left = in.readUnsignedShort(); left > 0; left--) {
      counts.put(in.readUTF(), in.readLong());
    }
    return counts;
  }
}
