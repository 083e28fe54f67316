package io.rdmashuffle.benchmarks.disk;

import io.rdmashuffle.spark.read.Convoy;
import io.rdmashuffle.transport.api.BlockRequest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * When requests come to one host of a large cluster. Reducers start in order as slots come free,
 * and each comes here once in its run: at a random moment, or when its convoy has this host's turn.
 */
final class Arrivals {
  /** As in the manual's example of 100 TB. */
  private static final int HOSTS = 1000;

  private static final int REQUESTS_IN_FLIGHT = 24;

  private record Arrival(double time, BlockRequest request) {}

  private final boolean inConvoys;
  private final SplittableRandom random = new SplittableRandom(1);
  private final Map<Convoy, Double> turns = new HashMap<>();
  private final List<Arrival> arrivals = new ArrayList<>();

  Arrivals(boolean inConvoys) {
    this.inConvoys = inConvoys;
  }

  /** A stage that runs so many tasks at once. A task makes its requests one after another. */
  Arrivals addStage(int slots, long blockBytes, List<List<BlockRequest>> tasks) {
    Queue<Double> freeSlots = new PriorityQueue<>(Collections.nCopies(slots, 0.0));
    for (List<BlockRequest> task : tasks) {
      double start = freeSlots.remove();
      double each = random.nextDouble(0.8, 1.2) / task.size();
      for (BlockRequest request : task) {
        double anyMoment = random.nextDouble();
        Convoy convoy =
            Convoy.of(request.shuffleId(), request.starts()[0], 1, blockBytes, REQUESTS_IN_FLIGHT);
        double moment =
            inConvoys ? turns.computeIfAbsent(convoy, Arrivals::turnOfThisHost) : anyMoment;
        arrivals.add(new Arrival(start + moment * each, request));
        start += each;
      }
      freeSlots.add(start);
    }
    return this;
  }

  private static double turnOfThisHost(Convoy convoy) {
    long here = convoy.turnOf("0", 0);
    return (double)
            IntStream.range(1, HOSTS).filter(host -> convoy.turnOf("" + host, 0) < here).count()
        / HOSTS;
  }

  List<BlockRequest> inOrder() {
    return arrivals.stream()
        .sorted(Comparator.comparingDouble(Arrival::time))
        .map(Arrival::request)
        .toList();
  }
}
