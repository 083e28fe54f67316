package io.rdmashuffle.spark.report;

import java.util.List;

/**
 * An application's processes. Event logs store these names.
 *
 * @param release the driver's; empty if it is not known
 * @param pinAdvice how much more memory would have had everything READ, and by which keys; or empty
 * @param executors the live ones first, and among them those in trouble
 */
public record Roster(String release, String pinAdvice, List<ExecutorStats> executors) {}
