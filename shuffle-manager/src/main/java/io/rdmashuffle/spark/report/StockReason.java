package io.rdmashuffle.spark.report;

/** Why a task used Spark's own shuffle writer or reader. The labels are part of metrics' names. */
public enum StockReason {
  /** It used ours. */
  NONE("", ""),
  SETTING(
      "setting",
      "spark.shuffle.rdma.writer or spark.shuffle.rdma.reader is stock, or a session set"
          + " spark.shuffle.rdma.mode to off."),
  COMBINE("combine", "The job combines records on the map side, as reduceByKey does."),
  SERIALIZER(
      "serializer",
      "The serializer's records can't be reordered, as Java's can't. Set"
          + " spark.serializer=org.apache.spark.serializer.KryoSerializer."),
  CODEC(
      "codec",
      "spark.io.compression.codec is neither lz4 nor zstd. The plugin also writes snappy and lzf,"
          + " but reads only those two."),
  ENCRYPTION("encryption", "spark.io.encryption.enabled is true."),
  IO_PLUGIN("ioPlugin", "spark.shuffle.sort.io.plugin.class names another store for map output."),
  PUSH_MERGED("pushMerged", "Push-based shuffle (spark.shuffle.push.enabled) merged the blocks."),
  OLD_FETCH_PROTOCOL("oldFetchProtocol", "spark.shuffle.useOldFetchProtocol is true."),
  EARLY_CHECK("earlyCheck", "spark.shuffle.detectCorrupt.useExtraMemory is true.");

  private final String label;
  private final String explanation;

  StockReason(String label, String explanation) {
    this.label = label;
    this.explanation = explanation;
  }

  String label() {
    return label;
  }

  String explanation() {
    return explanation;
  }
}
