package org.apache.spark.shuffle.rdma;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Sizes;
import java.util.Map;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The last word on an application, for its log and its event log. The class's name is the event's,
 * and a history server without this jar skips it.
 */
record Summary(@JsonProperty("Version") int version, @JsonProperty("Bytes") Map<String, Long> bytes)
    implements SparkListenerEvent {
  private static final Logger LOG = LoggerFactory.getLogger(Summary.class);

  static Summary of(ClusterStats stats) {
    return new Summary(1, stats.counts());
  }

  void log() {
    String figures =
        "The shuffle moved %s over RDMA (%s of it pushed) and %s over TCP"
            .formatted(
                Sizes.format(get("rdmaBytesRead")),
                Sizes.format(get("pushedBytesRead")),
                Sizes.format(get("tcpBytesRead")));
    if (get("tcpBytesRead") > get("rdmaBytesRead")) {
      FallbackReason main = ClusterStats.reasons(this::get).get(0);
      LOG.warn("{}, mostly for the reason {}. {}", figures, main.label(), main.fix());
    } else {
      LOG.info("{}.", figures);
    }
  }

  private long get(String name) {
    return bytes.getOrDefault(name, 0L);
  }
}
