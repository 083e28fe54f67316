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
    return reason == NONE ? "own" + bytesLabel : "stock" + bytesLabel + "." + reason.label();
  }

  String metric(StockReason reason) {
    return reason == NONE ? "own" + label + "s" : "stock" + label + "s." + reason.label();
  }
}
