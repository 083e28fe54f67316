package io.rdmashuffle.spark.report;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Bytes by READ, push and TCP in each period since the start. Periods grow so that they stay few.
 */
final class Timeline {
  private static final int MAX_PERIODS = 120;
  private static final List<Long> NOTHING = List.of(0L, 0L, 0L);

  private final long startMillis;
  private List<List<Long>> bars = new ArrayList<>();
  private long periodMillis = 1000;

  Timeline(long startMillis) {
    this.startMillis = startMillis;
  }

  void add(List<Long> bytes, long timeMillis) {
    long elapsed = Math.max(0, timeMillis - startMillis);
    while (elapsed / periodMillis >= MAX_PERIODS) {
      List<List<Long>> finer = bars;
      bars = new ArrayList<>();
      periodMillis *= 2;
      IntStream.range(0, finer.size()).forEach(period -> addTo(period / 2, finer.get(period)));
    }
    addTo((int) (elapsed / periodMillis), bytes);
  }

  private void addTo(int period, List<Long> bytes) {
    while (bars.size() <= period) {
      bars.add(NOTHING);
    }
    List<Long> bar = bars.get(period);
    bars.set(period, IntStream.range(0, 3).mapToObj(i -> bar.get(i) + bytes.get(i)).toList());
  }

  long periodMillis() {
    return periodMillis;
  }

  List<List<Long>> bars() {
    return List.copyOf(bars);
  }
}
