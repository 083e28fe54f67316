package io.rdmashuffle.spark.sort;

import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Several runs as one. Of equal keys, the earlier run's comes first. It is a tournament whose inner
 * nodes keep their match's loser, so a record costs one comparison for each level.
 */
final class Merge extends Run {
  private static final int NOT_BEGUN = -1;

  private final Run[] runs;
  private final boolean[] hasEnded;
  private final Comparator<@Nullable Object> keyOrder;

  /** Node n's children are 2n and 2n + 1, and run r is leaf {@code runs.length + r}. */
  private final int[] losers;

  private int winner = NOT_BEGUN;

  Merge(List<? extends Run> runs, Comparator<@Nullable Object> keyOrder) {
    this.runs = runs.toArray(Run[]::new);
    this.keyOrder = keyOrder;
    hasEnded = new boolean[runs.size()];
    losers = new int[runs.size()];
  }

  @Override
  boolean advance() {
    if (runs.length == 0) {
      return false;
    }
    winner = winner == NOT_BEGUN ? playAll(1) : replay(winner);
    key = runs[winner].key;
    value = runs[winner].value;
    return !hasEnded[winner];
  }

  private int playAll(int node) {
    if (node >= runs.length) {
      int run = node - runs.length;
      hasEnded[run] = !runs[run].advance();
      return run;
    }
    losers[node] = playAll(2 * node);
    return play(node, playAll(2 * node + 1));
  }

  private int replay(int run) {
    hasEnded[run] = !runs[run].advance();
    int best = run;
    for (int node = (runs.length + run) / 2; node > 0; node /= 2) {
      best = play(node, best);
    }
    return best;
  }

  /** Returns the winner of the challenger and the node's run, and leaves the loser there. */
  private int play(int node, int challenger) {
    int holder = losers[node];
    if (precedes(challenger, holder)) {
      return challenger;
    }
    losers[node] = challenger;
    return holder;
  }

  private boolean precedes(int left, int right) {
    if (hasEnded[left] || hasEnded[right]) {
      return hasEnded[right];
    }
    int order = keyOrder.compare(runs[left].key, runs[right].key);
    return order < 0 || (order == 0 && left < right);
  }
}
