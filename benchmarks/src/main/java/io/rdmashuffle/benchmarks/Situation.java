package io.rdmashuffle.benchmarks;

import java.util.Locale;
import org.apache.spark.SparkConf;

/** What a whole cluster of the jobs suite runs under, whichever contender's turn it is. */
enum Situation {
  PINNED,
  /** Far more output than the pin budget, and a cold page cache. */
  PUSHED,
  NO_DEVICE,
  /** Every sorter, and every writer that can, spills each 100,000 rows. */
  SPILLING,
  ZSTD;

  /** Of a name such as {@code no-device}. */
  static Situation of(String name) {
    return valueOf(name.toUpperCase(Locale.ROOT).replace('-', '_'));
  }

  void configure(SparkConf conf, double scale) {
    if (this == NO_DEVICE) {
      conf.set("spark.shuffle.rdma.interface", "no-such-device");
    } else {
      conf.set("spark.shuffle.rdma.mode", "required");
    }
    switch (this) {
      case PUSHED ->
          conf.setIfMissing("spark.shuffle.rdma.maxPinnedMemory", (long) (scale * 224) + "k");
      case SPILLING ->
          conf.setIfMissing(
              "spark.shuffle.spill.numElementsForceSpillThreshold",
              Long.toString((long) (scale * 100_000)));
      case ZSTD -> conf.set("spark.io.compression.codec", "zstd");
      case PINNED, NO_DEVICE -> {}
    }
  }
}
