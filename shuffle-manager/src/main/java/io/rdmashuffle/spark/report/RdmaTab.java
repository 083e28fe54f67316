package io.rdmashuffle.spark.report;

import io.rdmashuffle.spark.compat.HtmlPage;
import org.apache.spark.ui.SparkUI;
import org.apache.spark.ui.SparkUITab;

/** Puts the {@link StatsPage} into the Spark UI. */
public final class RdmaTab extends SparkUITab {
  public RdmaTab(SparkUI ui, ClusterStats stats) {
    super(ui, "rdma");
    attachPage(
        new HtmlPage(
            this,
            "RDMA Shuffle",
            parameters -> {
              String page = parameters.apply("page");
              return new StatsPage(stats)
                  .render(
                      parameters.apply("find"),
                      page.matches("\\d{1,6}") ? Integer.parseInt(page) : 1);
            }));
  }

  @Override
  public String name() {
    return "RDMA";
  }
}
