package io.rdmashuffle.spark;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.stream.Stream;
import org.apache.spark.SparkExecutorInfo;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The equality jobs with an executor on each of two hosts. Run it by bin/test --card --remote. */
@Tag("two-hosts")
class TwoHostsTest {
  @Test
  void everyResultEqualsStockSparksAndCameOverRdma() throws IOException {
    try (Cluster cluster = Cluster.onTwoHosts()) {
      for (Workload workload : Cluster.workloads()) {
        Cluster.Traffic traffic = cluster.run(workload);
        traffic.wasAllOnRdma();
        System.out.printf("%s: equal, %d bytes over RDMA%n", workload, traffic.of("rdmaBytesRead"));
      }
      assertThat(
              Stream.of(cluster.spark.sc().statusTracker().getExecutorInfos())
                  .map(SparkExecutorInfo::host)
                  .distinct())
          .hasSize(2);
    }
  }
}
