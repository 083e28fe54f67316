package io.rdmashuffle.spark;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.demo.ExecutorReport;
import io.rdmashuffle.testing.Commands;
import io.rdmashuffle.testing.Processes;
import io.rdmashuffle.testing.TestDevice;
import io.rdmashuffle.transport.memory.ProcessLimits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Every workload on one cluster with default settings, on whatever device there is, or none. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class EqualityTest {
  private Cluster cluster;

  @BeforeAll
  void startCluster() throws IOException {
    cluster = new Cluster();
  }

  @AfterAll
  void stopCluster() {
    cluster.close();
  }

  @Tag("equality")
  @Order(1)
  @ParameterizedTest
  @MethodSource("io.rdmashuffle.spark.Cluster#workloads")
  void theResultEqualsStockSparks(Workload workload) {
    cluster.removeShuffles();

    Cluster.Traffic traffic = cluster.run(workload);
    if (TestDevice.isPresent()) {
      traffic.wasAllOnRdma();
      // Under a low memlock limit, such as an ordinary user's, the larger jobs don't fit.
      long budgetBytes = Math.min(256 << 20, ProcessLimits.ofThisProcess().memlockBytes() / 8 * 3);
      if (traffic.spark().writtenBytes.get() < budgetBytes / 2) {
        assertThat(traffic.of("pushedBytesRead")).isZero();
      } else {
        assertThat(traffic.of("pinnedBytes")).isLessThanOrEqualTo(2 * budgetBytes);
      }
    } else {
      traffic.wasAllOnTcp("noDevice");
    }
    assertThat(traffic.of("ownReads")).isPositive();
    assertThat(traffic.of("ownWrites")).isPositive();
    if (workload.name().endsWith("SPILLS")) {
      assertThat(traffic.spark().spilledBytes).hasPositiveValue();
    }
    assertThat(traffic.spark().remoteBytesToDisk.get() > 0)
        .isEqualTo(workload == Workload.BLOCKS_TO_DISK);
  }

  /** One job whose blocks stream to disk, and one whose blocks stay in our buffers. */
  @Tag("soft-roce")
  @Order(2)
  @ParameterizedTest
  @EnumSource(names = {"BLOCKS_TO_DISK", "MANY_ITERATORS"})
  void theKernelSawTheBytesCrossBetweenTheExecutors(Workload workload) throws IOException {
    long packetsBefore = packetsReceived();
    Cluster.Traffic traffic = cluster.run(workload);

    traffic.wasAllOnRdma();
    // No RoCE packet carries more than 4096 bytes.
    assertThat(packetsReceived() - packetsBefore)
        .isGreaterThan(traffic.spark().remoteBytes.get() / 4096)
        .isGreaterThan(1000);
    // What the kernel lists as a pid is the id of a thread.
    List<Long> owners =
        Pattern.compile("state CONNECT .* pid (\\d+) ")
            .matcher(Commands.run("rdma", "resource", "show", "cm_id"))
            .results()
            .map(id -> Processes.status(Long.parseLong(id.group(1)), "Tgid"))
            .toList();
    assertThat(owners)
        .hasSize(4)
        .hasSameElementsAs(cluster.executors().stream().map(ExecutorReport::pid).toList());
  }

  @Tag("equality")
  @Tag("soft-roce")
  @Order(3)
  @Test
  void eachExecutorKeepsNothingAndLogsOneLineFromStartToExit() throws IOException {
    List<ExecutorReport> executors = cluster.executors();
    // A bond has a connection for each cable.
    assertThat(ExecutorReport.sum(executors, "connections"))
        .isIn(
            TestDevice.CARD_ADDRESS.isEmpty()
                ? List.of(TestDevice.isPresent() ? 4L : 0L)
                : List.of(4L, 8L, 16L));
    cluster.assertNothingLeaks();
    cluster.close();
    for (ExecutorReport executor : executors) {
      assertThat(cluster.logOf(executor))
          .singleElement()
          .asString()
          .containsPattern(
              TestDevice.isPresent()
                  ? " INFO .*RDMA is on for executor \\d: device \\w+ at "
                  : " INFO .*Executor \\d has no RDMA card");
    }
  }

  private static long packetsReceived() throws IOException {
    return Long.parseLong(
        Files.readString(Path.of("/sys/class/infiniband/rxe0/ports/1/hw_counters/rcvd_pkts"))
            .strip());
  }
}
