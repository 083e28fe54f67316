package org.apache.spark.shuffle.rdma;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.rdmashuffle.spark.report.Roster;
import org.apache.spark.scheduler.SparkListenerEvent;

/** For the event log: the executors that an application had at its end. */
record ExecutorSummary(@JsonProperty("Version") int version, @JsonProperty("Roster") Roster roster)
    implements SparkListenerEvent {
  static ExecutorSummary of(Roster roster) {
    return new ExecutorSummary(1, roster);
  }
}
