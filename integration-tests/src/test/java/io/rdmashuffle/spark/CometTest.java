package io.rdmashuffle.spark;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** RdmaPlugin under Comet's shuffle manager. Needs a Spark with Comet's jar. */
@Tag("comet")
class CometTest {
  @Test
  void itsNativeAndItsColumnarShuffleCrossRdma() throws IOException {
    try (Cluster cluster =
        new Cluster(
            "spark.plugins=org.apache.spark.CometPlugin," + Plugin.NAME,
            "spark.shuffle.manager=org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager",
            "spark.memory.offHeap.enabled=true",
            "spark.memory.offHeap.size=512m",
            "spark.comet.sparkToColumnar.enabled=true")) {
      Map.of("native", "CometNativeShuffle", "jvm", "CometColumnarShuffle")
          .forEach(
              (mode, exchange) -> {
                Workload.range(cluster.spark, 0)
                    .sparkSession()
                    .conf()
                    .set("spark.comet.exec.shuffle.mode", mode);
                assertThat(Plugin.aSelfJoinStaysOnRdmaAndIsReleased(cluster)).contains(exchange);
                cluster.run(Workload.LARGE_SQL_BLOCKS).wasAllOnRdma();
              });
      cluster.run(Workload.BLOCKS_TO_DISK).wasAllOnRdma();
    }
  }
}
