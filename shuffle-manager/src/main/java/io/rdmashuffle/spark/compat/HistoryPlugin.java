package io.rdmashuffle.spark.compat;

import org.apache.spark.SparkConf;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.status.AppHistoryServerPlugin;
import org.apache.spark.status.ElementTrackingStore;
import scala.collection.immutable.$colon$colon;
import scala.collection.immutable.Nil$;
import scala.collection.immutable.Seq;

/** A history server's plugin with one listener, under either Scala. */
public abstract class HistoryPlugin implements AppHistoryServerPlugin, Scala212HistoryPlugin {
  protected abstract SparkListener newListener(ElementTrackingStore store);

  @Override
  @SuppressWarnings("unchecked")
  public Seq<SparkListener> createListeners(SparkConf conf, ElementTrackingStore store) {
    return new $colon$colon<>(
        newListener(store), (scala.collection.immutable.List<SparkListener>) (Object) Nil$.MODULE$);
  }
}
