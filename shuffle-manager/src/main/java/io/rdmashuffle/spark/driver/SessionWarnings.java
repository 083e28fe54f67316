package io.rdmashuffle.spark.driver;

import io.rdmashuffle.spark.compat.SessionSettings;
import java.util.Collections;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.commons.collections4.map.LRUMap;
import org.apache.spark.SparkConf;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerJobStart;

/** Says once of each bad value that a session has set that it is ignored. */
final class SessionWarnings extends SparkListener {
  private final SparkConf conf;
  private final Consumer<String> log;
  private final Set<String> given = Collections.newSetFromMap(new LRUMap<>(100));

  SessionWarnings(SparkConf conf, Consumer<String> log) {
    this.conf = conf;
    this.log = log;
  }

  @Override
  public void onJobStart(SparkListenerJobStart job) {
    if (job.properties() != null) {
      SessionSettings.complaints(conf, job.properties()::getProperty).stream()
          .filter(given::add)
          .forEach(
              complaint ->
                  log.accept(complaint + " The session goes on with the application's value."));
    }
  }
}
