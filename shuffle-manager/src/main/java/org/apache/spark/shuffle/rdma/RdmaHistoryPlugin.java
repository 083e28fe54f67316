package org.apache.spark.shuffle.rdma;

import io.rdmashuffle.spark.compat.HistoryPlugin;
import io.rdmashuffle.spark.report.Replay;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.status.ElementTrackingStore;
import org.apache.spark.ui.SparkUI;

/** Shows the RDMA tab in a history server, which finds this class on its class path by itself. */
public final class RdmaHistoryPlugin extends HistoryPlugin {
  /** Called by Spark. */
  public RdmaHistoryPlugin() {}

  @Override
  protected SparkListener newListener(ElementTrackingStore store) {
    return new Replay(store) {
      @Override
      public void onOtherEvent(SparkListenerEvent event) {
        if (event instanceof StageSummary summary) {
          onStage(summary.stage());
        } else if (event instanceof ExecutorSummary summary) {
          onRoster(summary.roster());
        } else if (event instanceof Summary summary) {
          onSummary(summary.bytes());
        }
      }
    };
  }

  @Override
  public void setupUI(SparkUI ui) {
    Replay.showIn(ui);
  }
}
