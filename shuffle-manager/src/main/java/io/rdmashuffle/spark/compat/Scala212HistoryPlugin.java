package io.rdmashuffle.spark.compat;

import org.apache.spark.SparkConf;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.status.ElementTrackingStore;
import scala.collection.Seq;

/** Has the compiler add {@code createListeners} with the return type that it has under 2.12. */
interface Scala212HistoryPlugin {
  Seq<SparkListener> createListeners(SparkConf conf, ElementTrackingStore store);
}
