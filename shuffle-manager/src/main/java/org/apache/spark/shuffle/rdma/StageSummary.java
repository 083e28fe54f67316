package org.apache.spark.shuffle.rdma;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.rdmashuffle.spark.report.StageTraffic;
import org.apache.spark.scheduler.SparkListenerEvent;

/** For the event log. A task that ends after its stage gets one more, so add them up. */
record StageSummary(@JsonProperty("Version") int version, @JsonProperty("Stage") StageTraffic stage)
    implements SparkListenerEvent {
  static StageSummary of(StageTraffic stage) {
    return new StageSummary(1, stage);
  }
}
