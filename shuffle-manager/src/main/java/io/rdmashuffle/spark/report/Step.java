package io.rdmashuffle.spark.report;

import static io.rdmashuffle.transport.api.StockReason.NONE;

import io.rdmashuffle.transport.api.StockReason;

/** The two ends of a shuffle, each done either by our code or by Spark's. */
public enum Step {
  WRITE("Write", "BytesWritten"),
  READ("Read", "BytesRead");

  private final String label;
  private final String bytesLabel;

  Step(String label, String bytesLabel) {
    this.bytesLabel = bytesLabel;
    this.label = label;
  }

  String label() {
    return label;
  }

  String bytesMetric(StockReason reason) {
    return nameOf(bytesLabel, reason);
  }

  String metric(StockReason reason) {
    return nameOf(label + "s", reason);
  }

  private static String nameOf(String counted, StockReason reason) {
    return reason == NONE ? "own" + counted : "stock" + counted + "." + reason.label();
  }
}
