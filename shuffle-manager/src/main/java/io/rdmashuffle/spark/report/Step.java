package io.rdmashuffle.spark.report;

import static io.rdmashuffle.spark.report.StockReason.CODEC;
import static io.rdmashuffle.spark.report.StockReason.COMBINE;
import static io.rdmashuffle.spark.report.StockReason.EARLY_CHECK;
import static io.rdmashuffle.spark.report.StockReason.ENCRYPTION;
import static io.rdmashuffle.spark.report.StockReason.IO_PLUGIN;
import static io.rdmashuffle.spark.report.StockReason.NONE;
import static io.rdmashuffle.spark.report.StockReason.OLD_FETCH_PROTOCOL;
import static io.rdmashuffle.spark.report.StockReason.PUSH_MERGED;
import static io.rdmashuffle.spark.report.StockReason.SERIALIZER;
import static io.rdmashuffle.spark.report.StockReason.SETTING;

import java.util.List;

/** The two ends of a shuffle, each done either by our code or by Spark's. */
public enum Step {
  WRITE("Write"),
  READ("Read");

  private final String label;

  Step(String label) {
    this.label = label;
  }

  String label() {
    return label;
  }

  /** The reasons that can apply to this step. */
  List<StockReason> reasons() {
    return this == WRITE
        ? List.of(NONE, SETTING, COMBINE, SERIALIZER, CODEC, ENCRYPTION, IO_PLUGIN)
        : List.of(NONE, SETTING, CODEC, ENCRYPTION, PUSH_MERGED, OLD_FETCH_PROTOCOL, EARLY_CHECK);
  }

  String metric(StockReason reason) {
    return reason == NONE ? "own" + label + "s" : "stock" + label + "s." + reason.label();
  }
}
