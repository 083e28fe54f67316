package io.rdmashuffle.spark.report;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_DEFAULT;

import com.fasterxml.jackson.annotation.JsonInclude;

/**
 * What some tasks of one stage counted. Event logs store these names.
 *
 * @param query the id of its SQL query, or -1
 * @param startMillis when the stage was submitted; zero if that is not known
 * @param timeMillis when the last of those tasks had ended
 */
public record StageTraffic(
    int stage,
    int attempt,
    long query,
    String description,
    @JsonInclude(NON_DEFAULT) long startMillis,
    long timeMillis,
    Counts counts) {
  StageTraffic plus(Counts more, long endMillis) {
    return new StageTraffic(
        stage,
        attempt,
        query,
        description,
        startMillis,
        Math.max(timeMillis, endMillis),
        counts.plus(more));
  }

  StageTraffic plus(StageTraffic other) {
    boolean isEarlier = other.startMillis > 0 && other.startMillis < startMillis;
    return isEarlier ? other.plus(counts, timeMillis) : plus(other.counts, other.timeMillis);
  }
}
