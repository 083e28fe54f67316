package io.rdmashuffle.spark.report;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.spark.fetch.Routers;
import io.rdmashuffle.transport.api.FallbackReason;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TaskCountsTest {
  private final TaskCounts task =
      new TaskCounts(new RdmaMetrics(Optional::empty, Routers.INCIDENTS));

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "111 | {fallbackBytes.timeout=1, pushedBytesRead=100, rdmaBytesRead=110, tcpBytesRead=1}",
        "116 | {fallbackBytes.timeout=1, fallbackBytes.uncounted=5, pushedBytesRead=100,"
            + " rdmaBytesRead=110, tcpBytesRead=6}",
        "105 | {pushedBytesRead=100, rdmaBytesRead=105}",
        "50  | {pushedBytesRead=50, rdmaBytesRead=50}",
        "0   | {}"
      })
  void theTransportsAddUpToWhatSparkCounted(long sparksBytes, String counts) {
    task.countRdma(10, false);
    task.countRdma(100, true);
    task.countTcp(1, FallbackReason.TIMEOUT);
    assertThat(TaskCounts.settle(task.encode(), sparksBytes).byName()).hasToString(counts);
  }

  @Test
  void whatSparkFetchedAloneGetsItsTrueReason() {
    task.markOff();
    assertThat(TaskCounts.settle(task.encode(), 7).byName())
        .isEqualTo(Map.of("tcpBytesRead", 7L, "fallbackBytes.modeOff", 7L));
    assertThat(TaskCounts.settle(null, 7).byName())
        .isEqualTo(Map.of("tcpBytesRead", 7L, "fallbackBytes.uncounted", 7L));
  }
}
