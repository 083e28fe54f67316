package io.rdmashuffle.transport.api;

/**
 * The settings of Spark's that decide whose writer and reader run. The driver reads them from its
 * application, and the estimate from an event log.
 *
 * @param hasOurCodec whether {@link SparkCodec#of} finds one
 */
public record SparkShuffleSetup(
    String ioPlugin,
    boolean mergesPushedBlocks,
    boolean usesOldFetchProtocol,
    boolean checksEarly,
    boolean hasOurCodec) {
  public static final String LOCAL_DISKS =
      "org.apache.spark.shuffle.sort.io.LocalDiskShuffleDataIO";

  public StockReason whyStock() {
    if (!ioPlugin.equals(LOCAL_DISKS)) {
      return StockReason.IO_PLUGIN;
    }
    if (mergesPushedBlocks) {
      return StockReason.PUSH_MERGED;
    }
    if (usesOldFetchProtocol) {
      return StockReason.OLD_FETCH_PROTOCOL;
    }
    if (checksEarly) {
      return StockReason.EARLY_CHECK;
    }
    return hasOurCodec ? StockReason.NONE : StockReason.CODEC;
  }
}
