package io.rdmashuffle.benchmarks.disk;

import static io.rdmashuffle.testing.MapOutputs.blocks;

import io.rdmashuffle.benchmarks.report.Report;
import io.rdmashuffle.testing.MapOutputs;
import io.rdmashuffle.transport.api.BlockRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * What reducers ask of the host, and its cache and disk. A wave is the reducers that run at once.
 */
record Case(String title, long cacheBytes, Disk disk, UnaryOperator<Arrivals> stages) {
  private static final int MAPS = Report.QUICK ? 4 : 8;
  private static final int PARTITIONS = 1600;
  private static final int BLOCK_BYTES = 5000;
  private static final int WAVE = 400;
  private static final long CACHE_BYTES = (long) MAPS * PARTITIONS * BLOCK_BYTES / 3;

  private static final int PLAIN = 0;
  private static final int HALF = 1;
  private static final int SKEWED = 2;
  private static final int LARGE = 3;
  private static final int HOT_PARTITION = 700;

  // So slow that the emulated CPU adds little to any contender's time. Both then make ten
  // requests a second: Linux rounds such a limit down to a whole number in each tenth of a second.
  static final Case GP3 = fitting(Disk.GP3.slowedBy(300));
  static final Case HARD_DISK = fitting(Disk.HARD.slowedBy(12));

  /** Where reading ahead could do harm. */
  static final List<Case> TRAPS =
      List.of(
          new Case(
              "a wave of three times the cache",
              CACHE_BYTES / 2,
              Disk.UNLIMITED,
              arrivals -> arrivals.addStage(2 * WAVE, BLOCK_BYTES, tasks(PLAIN, MAPS, PARTITIONS))),
          trap("a limit", arrivals -> arrivals.addStage(1, BLOCK_BYTES, tasks(PLAIN, MAPS, 1))),
          trap("a skewed join", arrivals -> arrivals.addStage(WAVE, BLOCK_BYTES, skewedJoin())),
          trap(
              "two shuffles at once",
              arrivals ->
                  arrivals
                      .addStage(WAVE, BLOCK_BYTES, tasks(PLAIN, MAPS, PARTITIONS))
                      .addStage(WAVE, BLOCK_BYTES, tasks(HALF, MAPS / 2, PARTITIONS))),
          trap("blocks of 1 MiB", arrivals -> arrivals.addStage(8, 1 << 20, tasks(LARGE, 4, 32))));

  private static Case fitting(Disk disk) {
    return new Case(
        "a wave that fits, on " + disk.name(),
        CACHE_BYTES / 2,
        disk,
        arrivals -> arrivals.addStage(WAVE, BLOCK_BYTES, tasks(HALF, MAPS / 2, PARTITIONS)));
  }

  private static Case trap(String title, UnaryOperator<Arrivals> stages) {
    return new Case(title, CACHE_BYTES, Disk.UNLIMITED, stages);
  }

  static void writeShuffles(MapOutputs outputs) {
    long[] sizes =
        new SplittableRandom(1).longs(PARTITIONS, BLOCK_BYTES / 2, BLOCK_BYTES * 3 / 2).toArray();
    outputs.write(PLAIN, MAPS, sizes);
    outputs.write(HALF, MAPS / 2, sizes);
    sizes[HOT_PARTITION] = 2 << 20;
    outputs.write(SKEWED, MAPS / 2, sizes);
    outputs.write(LARGE, 4, LongStream.generate(() -> 1 << 20).limit(32).toArray());
  }

  private static List<List<BlockRequest>> tasks(int shuffle, int maps, int partitions) {
    return IntStream.range(0, partitions)
        .mapToObj(partition -> List.of(blocks(shuffle, maps, partition, partition + 1)))
        .toList();
  }

  /** The hot partition is split by maps, and each part reads all of the other side's. */
  private static List<List<BlockRequest>> skewedJoin() {
    List<List<BlockRequest>> tasks = new ArrayList<>();
    for (int partition = 0; partition < PARTITIONS; partition++) {
      BlockRequest otherSide = blocks(HALF, MAPS / 2, partition, partition + 1);
      if (partition == HOT_PARTITION) {
        for (long map = 0; map < MAPS / 2; map++) {
          BlockRequest part =
              new BlockRequest(
                  SKEWED, new long[] {map}, new int[] {partition}, new int[] {partition + 1});
          tasks.add(List.of(part, otherSide));
        }
      } else {
        tasks.add(List.of(blocks(SKEWED, MAPS / 2, partition, partition + 1), otherSide));
      }
    }
    return tasks;
  }

  List<BlockRequest> requests(boolean inConvoys) {
    return stages.apply(new Arrivals(inConvoys)).inOrder();
  }
}
