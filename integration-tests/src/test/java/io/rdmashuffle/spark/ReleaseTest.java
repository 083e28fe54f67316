package io.rdmashuffle.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmashuffle.demo.ExecutorReport;
import io.rdmashuffle.testing.Fabric;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs on other releases of Spark than the one that the jar is built with. */
class ReleaseTest {
  @Test
  @Tag("release")
  @Tag("smoke")
  void jobsCrossRdmaThroughOurWriterAndReaderAndThePluginBesideThemIsHarmless() throws IOException {
    try (Cluster cluster =
        new Cluster("spark.plugins=" + Plugin.NAME, "spark.ui.enabled=true", "spark.ui.port=0")) {
      for (Workload workload : List.of(Workload.KRYO_SORT_WITH_SPILLS, Workload.LARGE_SQL_BLOCKS)) {
        Cluster.Traffic traffic = cluster.run(workload);
        traffic.wasAllOnRdma();
        assertThat(traffic.of("ownWrites")).isPositive();
        assertThat(traffic.of("ownReads")).isPositive();
      }
      Fabric.eventually(
          () ->
              assertThat(cluster.tab())
                  .contains(">Executors (2)", "sim0")
                  .containsOnlyOnce(">RDMA</a>"));
      for (ExecutorReport executor : cluster.executors()) {
        assertThat(cluster.logOf(executor)).singleElement().asString().contains("RDMA is on");
      }
      cluster.assertNothingLeaks();
    }
  }

  @Test
  @Tag("release")
  void localModeWorksTwiceInOneJvm() throws IOException {
    for (int run = 0; run < 2; run++) {
      try (Cluster cluster = new Cluster("spark.master=local[2]")) {
        assertThat(cluster.run(Workload.SERIALIZED_WRITER).of("ownWrites")).isPositive();
      }
    }
  }

  @ParameterizedTest
  @Tag("unsupported")
  @ValueSource(strings = {Cluster.MANAGER, "spark.shuffle.manager=sort"})
  void anUnsupportedReleaseIsNamedInOneLineAndRunsAsStock(String manager) throws IOException {
    try (DriverLog log = new DriverLog();
        Cluster cluster = new Cluster(manager, "spark.plugins=" + Plugin.NAME)) {
      cluster.check(Workload.SERIALIZED_WRITER);

      assertThat(log.lines())
          .singleElement()
          .asString()
          .contains("Spark " + cluster.spark.version() + " is not supported");
      assertThat(cluster.executors()).allMatch(executor -> executor.metrics().isEmpty());
    }
  }

  @Test
  @Tag("unsupported")
  void anUnsupportedReleaseStopsAnApplicationThatRequiresRdma() {
    assertThatThrownBy(() -> new Cluster("spark.master=local[1]", "mode=required").close())
        .hasStackTraceContaining("mode is required, but this application can't use RDMA: Spark ");
  }
}
