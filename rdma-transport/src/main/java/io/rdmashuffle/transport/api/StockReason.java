package io.rdmashuffle.transport.api;

/** Why a shuffle took Spark's path. The labels are part of metrics' names. */
public enum StockReason {
  /** It used ours. */
  NONE("", ""),
  SETTING(
      "setting",
      "spark.shuffle.rdma.writer or spark.shuffle.rdma.reader is stock, or a session set"
          + " spark.shuffle.rdma.mode to off."),
  // These three are only in event logs of earlier releases.
  COMBINE("combine", "Up to release 0.2.0, Spark wrote shuffles that combine on the map side."),
  SERIALIZER("serializer", "Up to release 0.2.0, Spark wrote shuffles under Java's serializer."),
  ENCRYPTION("encryption", "Up to release 0.2.0, Spark wrote shuffles under I/O encryption."),
  CODEC(
      "codec",
      "spark.io.compression.codec is a class of your own, or has settings that only Spark's stream"
          + " obeys, such as spark.io.compression.zstd.workers."),
  IO_PLUGIN("ioPlugin", "spark.shuffle.sort.io.plugin.class names another store for map output."),
  PUSH_MERGED("pushMerged", "Push-based shuffle (spark.shuffle.push.enabled) merges blocks."),
  OLD_FETCH_PROTOCOL("oldFetchProtocol", "spark.shuffle.useOldFetchProtocol is true."),
  EARLY_CHECK("earlyCheck", "spark.shuffle.detectCorrupt.useExtraMemory is true.");

  private final String label;
  private final String explanation;

  StockReason(String label, String explanation) {
    this.label = label;
    this.explanation = explanation;
  }

  public String label() {
    return label;
  }

  public String explanation() {
    return explanation;
  }
}
