package io.rdmashuffle.spark.report;

import io.rdmashuffle.spark.compat.HtmlPage;
import java.util.function.Supplier;
import org.apache.spark.ui.SparkUI;
import org.apache.spark.ui.SparkUITab;

/** Puts the {@link StatsPage} into the Spark UI. */
public final class RdmaTab extends SparkUITab {
  public RdmaTab(SparkUI ui, Supplier<Snapshot> figures) {
    super(ui, "rdma");
    attachPage(
        new HtmlPage(
            this, "RDMA Shuffle", parameters -> new StatsPage(figures.get(), parameters).render()));
  }

  @Override
  public String name() {
    return "RDMA";
  }
}
