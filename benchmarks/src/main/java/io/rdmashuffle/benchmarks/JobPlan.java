package io.rdmashuffle.benchmarks;

import static io.rdmashuffle.benchmarks.SwitchingShuffleManager.PLUGIN;
import static io.rdmashuffle.benchmarks.SwitchingShuffleManager.STOCK;
import static io.rdmashuffle.benchmarks.SwitchingShuffleManager.TUNED;

import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;

/**
 * What the jobs suite runs, and how often: the situation's defaults under the user's settings.
 *
 * @param passes runs of each contender in a round, for a job of one query. One run is too short to
 *     even out the machine's noise
 */
record JobPlan(
    Situation situation,
    double scale,
    int rounds,
    int passes,
    List<String> contenders,
    List<String> jobPrefixes) {
  JobPlan {
    if (scale <= 0 || rounds <= 0 || passes <= 0) {
      throw new IllegalArgumentException(
          "spark.benchmark.scale is %s, .rounds is %d and .passes is %d, but all must be above 0"
              .formatted(scale, rounds, passes));
    }
  }

  static JobPlan of(Situation situation, SparkConf conf) {
    String large = "repartition,merge-join,distinct,wide,terasort";
    String jobs =
        switch (situation) {
          case PINNED -> large + ",many-maps,TPC-H";
          case PUSHED, NO_DEVICE, ZSTD -> large + ",many-maps";
          // Each of many maps has too few rows to spill.
          case SPILLING -> large;
        };
    // These two are read side by side, to tell the card's gain from the writer's.
    double scale = situation == Situation.PINNED || situation == Situation.NO_DEVICE ? 1 : 0.5;
    return new JobPlan(
        situation,
        conf.getDouble("spark.benchmark.scale", Report.QUICK ? 0.05 : scale),
        conf.getInt("spark.benchmark.rounds", Report.QUICK ? 1 : 5),
        conf.getInt("spark.benchmark.passes", Report.QUICK ? 1 : 3),
        conf.getBoolean("spark.benchmark.tuned", true)
            ? List.of(STOCK, TUNED, PLUGIN)
            : List.of(STOCK, PLUGIN),
        Stream.of(conf.get("spark.benchmark.job", jobs).split(",", -1))
            .map(String::strip)
            .toList());
  }

  /** Fewer rounds have no quartiles to speak of. */
  boolean showsSpread() {
    return rounds >= 3;
  }

  List<Job> select(List<Job> jobs) {
    List<String> names = jobs.stream().map(Job::name).toList();
    for (String prefix : jobPrefixes) {
      if (names.stream().noneMatch(name -> name.startsWith(prefix))) {
        throw new IllegalArgumentException(
            "spark.benchmark.job has '%s', which begins none of %s".formatted(prefix, names));
      }
    }
    return jobs.stream()
        .filter(job -> jobPrefixes.stream().anyMatch(job.name()::startsWith))
        .toList();
  }
}
