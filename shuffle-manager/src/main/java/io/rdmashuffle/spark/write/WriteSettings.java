package io.rdmashuffle.spark.write;

import java.util.zip.Checksum;
import org.apache.spark.SparkConf;
import org.apache.spark.internal.config.package$;
import org.apache.spark.network.shuffle.checksum.ShuffleChecksumHelper;
import org.jspecify.annotations.Nullable;

/**
 * Spark's settings that our writer obeys.
 *
 * @param checksumAlgorithm null if checksums are off
 * @param sync whether a task waits until its file is on the disk
 */
record WriteSettings(
    long recordsPerSpill, long bytesPerSpill, @Nullable String checksumAlgorithm, boolean sync) {

  static WriteSettings of(SparkConf conf) {
    package$ keys = package$.MODULE$;
    return new WriteSettings(
        Math.max(1, (Integer) conf.get(keys.SHUFFLE_SPILL_NUM_ELEMENTS_FORCE_SPILL_THRESHOLD())),
        // By name, since Spark 4.0 lacks the key.
        conf.getSizeAsBytes("spark.shuffle.spill.maxSizeInBytesForSpillThreshold", Long.MAX_VALUE),
        (Boolean) conf.get(keys.SHUFFLE_CHECKSUM_ENABLED())
            ? conf.get(keys.SHUFFLE_CHECKSUM_ALGORITHM())
            : null,
        (Boolean) conf.get(keys.SHUFFLE_SYNC()));
  }

  @Nullable Checksum newChecksum() {
    return checksumAlgorithm == null
        ? null
        : ShuffleChecksumHelper.getChecksumByAlgorithm(checksumAlgorithm);
  }
}
