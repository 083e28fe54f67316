package io.rdmashuffle.spark.report;

import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationStart;
import org.apache.spark.status.ElementTrackingStore;
import org.apache.spark.ui.SparkUI;
import org.slf4j.LoggerFactory;
import scala.runtime.BoxedUnit;

/** In a history server: rebuilds the tab's figures from one event log, and stores them. */
public abstract class Replay extends SparkListener {
  private ClusterStats stats = new ClusterStats(0);
  private Map<String, Long> finalBytes = Map.of();
  private Roster roster = new Roster("", "", List.of());
  private boolean usedPlugin;

  @SuppressWarnings("this-escape") // The store flushes only after the replay.
  protected Replay(ElementTrackingStore store) {
    store.onFlush(
        () -> {
          if (usedPlugin) {
            store.write(stats.snapshot(finalBytes, roster));
          }
          return BoxedUnit.UNIT;
        });
  }

  /** Adds the tab, if the application used the plugin. */
  public static void showIn(SparkUI ui) {
    try {
      Snapshot stored = ui.store().store().read(Snapshot.class, Snapshot.KEY);
      ui.attachTab(new RdmaTab(ui, () -> stored));
    } catch (NoSuchElementException e) {
      // The application did not use the plugin, so nothing was stored.
    } catch (Exception e) {
      LoggerFactory.getLogger(Replay.class)
          .warn("Can't read the RDMA tab's figures, so it is left out.", e);
    }
  }

  @Override
  public void onApplicationStart(SparkListenerApplicationStart start) {
    stats = new ClusterStats(start.time());
  }

  protected void onStage(StageTraffic stage) {
    usedPlugin = true;
    stats.count(stage.counts(), stage.timeMillis());
    stats.list(stage);
  }

  protected void onRoster(Roster last) {
    roster = last;
  }

  /** A log of release 0.1.0 has no other event of ours. */
  protected void onSummary(Map<String, Long> bytes) {
    usedPlugin = true;
    finalBytes = bytes;
  }
}
