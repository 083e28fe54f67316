package io.rdmashuffle.spark.report;

import static io.rdmashuffle.spark.report.StockReason.CODEC;
import static io.rdmashuffle.spark.report.StockReason.COMBINE;
import static io.rdmashuffle.spark.report.StockReason.EARLY_CHECK;
import static io.rdmashuffle.spark.report.StockReason.ENCRYPTION;
import static io.rdmashuffle.spark.report.StockReason.IO_PLUGIN;
import static io.rdmashuffle.spark.report.StockReason.OLD_FETCH_PROTOCOL;
import static io.rdmashuffle.spark.report.StockReason.PUSH_MERGED;
import static io.rdmashuffle.spark.report.StockReason.SERIALIZER;
import static io.rdmashuffle.spark.report.StockReason.SETTING;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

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

  List<StockReason> reasons() {
    return this == WRITE
        ? List.of(SETTING, COMBINE, SERIALIZER, CODEC, ENCRYPTION, IO_PLUGIN)
        : List.of(SETTING, CODEC, ENCRYPTION, PUSH_MERGED, OLD_FETCH_PROTOCOL, EARLY_CHECK);
  }

  /**
   * The counter of the times that Spark's code ran for that reason or, with none, that ours ran.
   */
  String metric(@Nullable StockReason reason) {
    return reason == null ? "own" + label + "s" : "stock" + label + "s." + reason.label();
  }

  static Stream<String> metrics() {
    return Stream.of(values())
        .flatMap(
            step ->
                Stream.concat(
                    Stream.of(step.metric(null)), step.reasons().stream().map(step::metric)));
  }
}
