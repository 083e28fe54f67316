package io.rdmashuffle.spark.report;

import java.util.Map;
import java.util.TreeMap;

/**
 * What some tasks of one stage counted. Event logs store these names.
 *
 * @param query the id of its SQL query, or -1
 * @param timeMillis when the last of those tasks had ended
 */
public record StageTraffic(
    int stage,
    int attempt,
    long query,
    String description,
    long timeMillis,
    Map<String, Long> counts) {
  StageTraffic plus(Map<String, Long> more, long newTimeMillis) {
    Map<String, Long> sums = new TreeMap<>(counts);
    Counts.add(more, sums);
    return new StageTraffic(stage, attempt, query, description, newTimeMillis, sums);
  }
}
