package io.rdmashuffle.spark.driver;

import io.rdmashuffle.spark.report.Roster;
import io.rdmashuffle.spark.report.StageTraffic;
import java.util.Map;
import java.util.function.Function;
import org.apache.spark.scheduler.SparkListenerEvent;

/** Makes what we write to the event log. Those classes are in the package that users see. */
public record LogEvents(
    Function<StageTraffic, SparkListenerEvent> stage,
    Function<Roster, SparkListenerEvent> roster,
    Function<Map<String, Long>, SparkListenerEvent> summary) {}
