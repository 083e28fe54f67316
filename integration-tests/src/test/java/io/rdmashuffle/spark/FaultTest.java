package io.rdmashuffle.spark;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.testing.Fabric;
import io.rdmashuffle.testing.TestDevice;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Real jobs under every fault of the simulated device, on one cluster. */
@Tag("simulated")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class FaultTest {
  private Cluster cluster;

  @BeforeAll
  void startCluster() throws IOException {
    TestDevice.control("profile", "mlx5");
    // The budget holds half the outputs of a job, so that both READs and pushes meet each fault.
    cluster =
        new Cluster(
            "connectTimeout=300ms",
            "readTimeout=300ms",
            "ackTimeout=4ms",
            "maxPinnedMemory=64k",
            "bufferPoolSize=2m");
  }

  @AfterAll
  void stopCluster() {
    try {
      cluster.assertNothingLeaks();
    } finally {
      cluster.close();
      TestDevice.control("profile", "default");
    }
  }

  @AfterEach
  void rdmaComesBackAndNoStageWasRetried() {
    TestDevice.control("heal");
    Fabric.eventually(() -> runAndRemove().wasAllOnRdma());
    assertThat(cluster.stageRetries).hasValue(0);
  }

  @ParameterizedTest
  @MethodSource("io.rdmashuffle.testing.TestDevice#faults")
  void theResultIsStockSparks(String fault) {
    TestDevice.control("reset");
    List<String> rules = new ArrayList<>(List.of(TestDevice.limited(fault)));
    if (fault.matches("(call|cm)=.*")
        && !fault.matches(".*(post_s|poll_cq|_cq_event|notify|_reg_mr).*")) {
      // These need a connection to end, or a start, which a failover makes both executors go
      // through.
      rules.add(fault.contains("async") ? "completion=GENERAL_ERR,count=1" : "failover");
    }
    rules.forEach(rule -> TestDevice.control("fault", rule));
    Fabric.eventually(
        () -> {
          runAndRemove();
          // With a shared receive queue there is no ibv_post_recv.
          assertThat(TestDevice.status().get("faults_fired"))
              .isGreaterThanOrEqualTo(fault.endsWith("ibv_post_recv") ? 1 : rules.size());
        });
  }

  @Test
  void onlyTheTrafficOfAnExecutorWithoutRdmaIsBlamedOnIt() {
    TestDevice.control(
        "fault",
        "call=rdma_create_event_channel,pid=" + cluster.executors().get(0).pid(),
        "failover");
    Fabric.eventually(
        () ->
            assertThat(
                    runAndRemove().growth().keySet().stream()
                        .filter(name -> name.startsWith("fallbackBytes.")))
                .containsExactly("fallbackBytes.noDevice", "fallbackBytes.peerWithoutRdma"));
  }

  private Cluster.Traffic runAndRemove() {
    Cluster.Traffic traffic = cluster.run(Workload.BYPASS_WRITER);
    cluster.removeShuffles();
    return traffic;
  }
}
