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
  private final ClusterStats stats = new ClusterStats(0);

  private static ExecutorStats executor(String id, String trouble, long rdmaBytes, String release) {
    return new ExecutorStats(
        id,
        "mlx5_0",
        "10.0.0.1:" + id,
        trouble,
        Map.of("rdmaBytesRead", rdmaBytes, "pinnedBytes", 10L),
        "",
        release);
  }

  private String page(String... parameter) {
    return new StatsPage(
            stats.snapshot(),
            name -> parameter.length > 0 && name.equals(parameter[0]) ? parameter[1] : "")
        .render();
  }

  @Test
  void totalsComeFromTasksOrTheFirstReleasesReportsAndOutliveTheirExecutor() throws IOException {
    stats.add(executor("1", "", 5, ""));
    stats.add(ExecutorStats.decode(executor("1", "", 7, "").encode()));
    stats.add(ExecutorStats.decode(executor("2", "", 30, "0.2.0").encode()));
    stats.count("2", Map.of("rdmaBytesRead", 100L), 0);
    stats.remove("1");
    stats.add(executor("1", "", 7, ""));
    assertThat(List.of(stats.total("rdmaBytesRead"), stats.sumOverExecutors("pinnedBytes")))
        .containsExactly(107L, 10L);
    assertThat(stats.roster().executors())
        .singleElement()
        .returns(100L, one -> one.get("rdmaBytesRead"));
  }

  @Test
  void theFiguresStayFewHoweverLongTheApplicationRuns() {
    for (int second = 0; second < 100_000; second += 10) {
      Map<String, Long> counts = Map.of("rdmaBytesRead", 1L);
      stats.count("1", counts, second * 1000L);
      stats.list(new StageTraffic(second, 0, second / 20, "q", second * 1000L, counts));
    }
    Snapshot figures = stats.snapshot();
    assertThat(figures.bars()).hasSizeBetween(60, 120);
    assertThat(figures.bars().stream().mapToLong(bar -> bar.get(0)).sum()).isEqualTo(10_000);
    assertThat(figures.stages()).hasSize(1000).first().returns(99_990, StageTraffic::stage);
    assertThat(figures.queries())
        .hasSize(1000)
        .allMatch(query -> query.counts().equals(Map.of("rdmaBytesRead", 2L)));
    assertThat(page("stages", "2"))
        .hasSizeLessThan(60_000)
        .contains(">99790<")
        .doesNotContain(">99990<");
  }

  @Test
  void aThousandExecutorsArePagedWithTheSickFirstAndReportSeldom() {
    IntStream.range(0, 999).forEach(id -> stats.add(executor("" + id, "", id, "1")));
    assertThat(stats.add(executor("999", "no card", 0, "1"))).isEqualTo(10_000);
    assertThat(page())
        .hasSizeLessThan(60_000)
        .containsSubsequence("(1000)", "page=10", "no card", "10.0.0.1:0<", "10.0.0.1:98<")
        .doesNotContain("10.0.0.1:99<");
    assertThat(page("page", "99")).contains("10.0.0.1:998<");
    assertThat(page("find", ":573")).contains("(1)", "10.0.0.1:573<");
  }

  @Test
  void allTextIsEscaped() {
    String hostile = "\"><script>alert(1)</script>";
    stats.add(
        new ExecutorStats(
            hostile, hostile, hostile, hostile, Map.of("pinShortfallBytes", 1L), hostile, hostile));
    stats.list(new StageTraffic(0, 0, 0, hostile, 0, Map.of()));
    assertThat(page("find", hostile))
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
            () -> executor("1", "", bytes.get(), ""))) {
      for (long value : List.of(1L, 2L)) {
        bytes.set(value);
        IntStream.range(0, 1000).forEach(task -> reporter.nudge());
        Fabric.eventually(() -> assertThat(heard).contains(value));
      }
    }
    assertThat(heard).containsExactly(1L, 2L);
  }
}
