package io.rdmashuffle.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rdmashuffle.testing.Commands;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * A shuffle between two kernels, over a cable that fails. Run it by integration-tests/two-guests.
 */
@Tag("two-guests")
class TwoGuestsTest {
  private static final Workload JOB = Workload.BLOCKS_TO_DISK;

  private static final String LOSS = "2%";

  private static Cluster start(String retryCount) throws IOException {
    return Cluster.onTwoHosts(
        "ackTimeout=250ms", "connectTimeout=15s", "readTimeout=15s", "retryCount=" + retryCount);
  }

  private static void loseOnTheCable(String share) {
    Commands.run("tc", "qdisc", "replace", "dev", "roce0", "root", "netem", "loss", share);
  }

  private static long bytesOnTheCable() throws IOException {
    Path counters = Path.of("/sys/class/net/roce0/statistics");
    return Long.parseLong(Files.readString(counters.resolve("rx_bytes")).strip())
        + Long.parseLong(Files.readString(counters.resolve("tx_bytes")).strip());
  }

  /** A new queue, so that its count of lost packets starts afresh. */
  @AfterEach
  void mendTheCable() {
    Commands.run("tc", "qdisc", "replace", "dev", "roce0", "root", "pfifo");
  }

  @Test
  void withRetriesLossStaysOnRdmaAndACutCableUsesTcpUntilItIsRestored() throws IOException {
    try (Cluster cluster = start("6")) {
      long before = bytesOnTheCable();
      Cluster.Traffic whole = cluster.run(JOB);
      whole.wasAllOnRdma();
      assertThat(bytesOnTheCable() - before).isGreaterThan(whole.of("rdmaBytesRead"));

      loseOnTheCable(LOSS);
      cluster.run(JOB).wasAllOnRdma();
      assertThat(Commands.run("tc", "-s", "qdisc", "show", "dev", "roce0"))
          .containsPattern("dropped [1-9]");
      // Not by taking the interface down: after that, Soft-RoCE connects nobody again, rping
      // included.
      loseOnTheCable("100%");
      Cluster.Traffic cut = cluster.run(JOB);
      assertThat(cut.of("rdmaBytesRead")).isZero();
      assertThat(cut.of("tcpBytesRead")).isPositive();

      mendTheCable();
      await()
          .atMost(Duration.ofMinutes(5))
          .pollInSameThread()
          .untilAsserted(() -> cluster.run(JOB).wasAllOnRdma());
      assertThat(cluster.stageRetries).hasValue(0);
    }
  }

  @Test
  void withoutRetriesTheSameLossFallsBackToTcp() throws IOException {
    try (Cluster cluster = start("0")) {
      cluster.run(Workload.BYPASS_WRITER).wasAllOnRdma();
      loseOnTheCable(LOSS);
      assertThat(cluster.run(JOB).of("fallbackBytes.connectionLost")).isPositive();
    }
  }
}
