package io.rdmashuffle.spark;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.transport.api.Sizes;
import java.io.IOException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Each release wrote its log, of which only Spark's jobs and settings were cut. Never write one
 * again.
 */
@Tag("no-device")
class ReleasedLogsTest {
  private static String tabOf(String release) throws IOException {
    return new EventLog(Cluster.MODULE.resolve("src/test/resources/event-logs/" + release)).tab();
  }

  @Test
  void theFirstReleaseHasItsTotals() throws IOException {
    assertThat(tabOf("0.1.0")).contains(Sizes.format(106_192));
  }

  @Test
  void theSecondHasItsQueriesStagesAndExecutorsToo() throws IOException {
    assertThat(tabOf("0.2.0"))
        .containsSubsequence(
            "Version 0.2.0",
            Sizes.format(106_192),
            "SQL queries (2)",
            "Sum of ids",
            Sizes.format(53_096),
            "Stages (6)",
            Sizes.format(53_037),
            "Executors (2)",
            "127.0.0.1:32779",
            Sizes.format(52_478),
            "127.0.0.1:32822");
  }
}
