package io.rdmashuffle.spark.report;

/**
 * What some tasks of one stage counted. Event logs store these names.
 *
 * @param query the id of its SQL query, or -1
 * @param timeMillis when the last of those tasks had ended
 */
public record StageTraffic(
    int stage, int attempt, long query, String description, long timeMillis, Counts counts) {
  StageTraffic plus(Counts more, long newTimeMillis) {
    return new StageTraffic(stage, attempt, query, description, newTimeMillis, counts.plus(more));
  }
}
