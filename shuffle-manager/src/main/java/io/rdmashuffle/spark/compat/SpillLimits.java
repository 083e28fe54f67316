package io.rdmashuffle.spark.compat;

import org.apache.spark.SparkConf;
import org.apache.spark.internal.config.package$;

/** What Spark's settings let a writer or sorter hold, however much memory there is. */
public record SpillLimits(long records, long bytes) {
  public static SpillLimits of(SparkConf conf) {
    return new SpillLimits(
        Math.max(
            1,
            (Integer)
                conf.get(package$.MODULE$.SHUFFLE_SPILL_NUM_ELEMENTS_FORCE_SPILL_THRESHOLD())),
        // By name, since Spark 4.0 lacks the key.
        conf.getSizeAsBytes("spark.shuffle.spill.maxSizeInBytesForSpillThreshold", Long.MAX_VALUE));
  }
}
