package io.rdmashuffle.spark.report;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import java.util.List;
import org.apache.spark.util.kvstore.KVIndex;

/**
 * All that the tab shows. A history server keeps it in its store, in place of the event log.
 *
 * @param bars bytes by READ, push and TCP in each period
 * @param queries the stages of each SQL query, added up
 */
@JsonIgnoreProperties(ignoreUnknown = true)
public record Snapshot(
    Counts totals,
    long periodMillis,
    List<List<Long>> bars,
    List<StageTraffic> queries,
    List<StageTraffic> stages,
    Roster roster) {
  static final String KEY = "rdmaShuffle";

  @KVIndex
  @JsonIgnore
  public String key() {
    return KEY;
  }
}
