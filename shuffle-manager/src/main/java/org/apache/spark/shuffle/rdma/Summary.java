package org.apache.spark.shuffle.rdma;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.rdmashuffle.spark.driver.LogEvents;
import java.util.Map;
import org.apache.spark.scheduler.SparkListenerEvent;

/**
 * The last word on an application, for its event log. The class's name is the event's, and a
 * history server without this jar skips it.
 */
record Summary(@JsonProperty("Version") int version, @JsonProperty("Bytes") Map<String, Long> bytes)
    implements SparkListenerEvent {
  static final LogEvents EVENTS = new LogEvents(StageSummary::of, ExecutorSummary::of, Summary::of);

  static Summary of(Map<String, Long> bytes) {
    return new Summary(1, bytes);
  }
}
