package io.rdmashuffle.spark.report;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.testing.Fabric;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ClusterStatsTest {
  private final AtomicLong clock = new AtomicLong();
  private final ClusterStats stats = new ClusterStats(clock::get);

  private static ExecutorStats executor(String id, String trouble, long rdmaBytes) {
    return new ExecutorStats(
        id,
        "mlx5_0",
        "10.0.0.1:" + id,
        trouble,
        Map.of("rdmaBytesRead", rdmaBytes, "pinnedBytes", 10L),
        "");
  }

  @Test
  void totalsKeepTheBytesOfAnExecutorThatHasGoneButNotItsPins() throws IOException {
    stats.add(executor("1", "", 5));
    stats.add(ExecutorStats.decode(executor("1", "", 7).encode()));
    stats.add(executor("2", "", 100));
    stats.remove("1");
    stats.add(executor("1", "", 7));
    assertThat(List.of(stats.total("rdmaBytesRead"), stats.total("pinnedBytes")))
        .containsExactly(107L, 10L);
  }

  @Test
  void theTimelineStaysShortHoweverLongTheApplicationRuns() {
    for (int second = 1; second <= 100_000; second += 7) {
      clock.set(second * 1000L);
      stats.add(executor("1", "", second));
    }
    assertThat(stats.timeline().samples())
        .hasSizeBetween(60, 120)
        .last()
        .extracting(ClusterStats.Sample::readBytes)
        .isEqualTo(stats.total("rdmaBytesRead"));
  }

  @Test
  void aThousandExecutorsArePagedWithTheSickFirstAndReportSeldom() {
    IntStream.range(0, 999).forEach(id -> stats.add(executor("" + id, "", id)));
    assertThat(stats.add(executor("999", "no card", 0))).isEqualTo(10_000);
    String first = new StatsPage(stats).render("", 1);
    assertThat(first)
        .hasSizeLessThan(60_000)
        .containsSubsequence("(1000)", "page=10", "no card", "10.0.0.1:0<", "10.0.0.1:98<")
        .doesNotContain("10.0.0.1:99<");
    assertThat(new StatsPage(stats).render("", 99)).contains("10.0.0.1:998<");
    assertThat(new StatsPage(stats).render(":573", 1)).contains("(1)", "10.0.0.1:573<");
  }

  @Test
  void allTextIsEscaped() {
    String hostile = "\"><script>alert(1)</script>";
    stats.add(
        new ExecutorStats(
            hostile, hostile, hostile, hostile, Map.of("pinShortfallBytes", 1L), hostile));
    assertThat(new StatsPage(stats).render(hostile, 1))
        .contains("&quot;&gt;&lt;script&gt;")
        .doesNotContain("<script");
  }

  @Test
  void anExecutorReportsOnlyWhatHasChanged() {
    AtomicLong bytes = new AtomicLong(1);
    List<Long> heard = new CopyOnWriteArrayList<>();
    try (StatsSender reporter =
        new StatsSender(
            message -> {
              heard.add(ExecutorStats.decode(message).get("rdmaBytesRead"));
              return new byte[Long.BYTES];
            },
            () -> executor("1", "", bytes.get()))) {
      for (long value : List.of(1L, 2L)) {
        bytes.set(value);
        IntStream.range(0, 1000).forEach(task -> reporter.nudge());
        Fabric.eventually(() -> assertThat(heard).contains(value));
      }
    }
    assertThat(heard).containsExactly(1L, 2L);
  }
}
