package io.rdmashuffle.spark.read;

import io.rdmashuffle.spark.fetch.ReaderFetches;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;

/** What every part of one reader works with. The metrics are only for the reading thread. */
record Reading(
    SparkEnv env,
    TaskContext task,
    ReadSettings settings,
    ReaderFetches fetches,
    ShuffleReadMetricsReporter metrics) {}
