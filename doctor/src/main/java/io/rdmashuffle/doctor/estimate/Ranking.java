package io.rdmashuffle.doctor.estimate;

import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Function;

/** Keeps the few that spent longest writing and waiting for shuffle data. */
final class Ranking<T> {
  private final int size;
  private final Comparator<T> order;
  private final PriorityQueue<T> kept;

  Ranking(int size, Function<T, Work> workOf) {
    this.size = size;
    order = Comparator.comparingDouble(entry -> workOf.apply(entry).shuffleSeconds());
    kept = new PriorityQueue<>(order);
  }

  void add(T entry) {
    kept.add(entry);
    if (kept.size() > size) {
      kept.remove();
    }
  }

  List<T> longestFirst() {
    return kept.stream().sorted(order.reversed()).toList();
  }
}
