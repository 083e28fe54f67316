package io.rdmashuffle.spark.report;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.spark.messages.Message;
import io.rdmashuffle.testing.Fabric;
import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Sizes;
import io.rdmashuffle.transport.api.Status;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ClusterStatsTest {
  private final ClusterStats stats = new ClusterStats(0);

  private static Message.Report executor(int id, String trouble, long pinnedBytes) {
    Status up =
        new Status.Up(
            new Endpoint(InetAddress.getLoopbackAddress(), id, 0), "mlx5_0", "", 0, 0, "");
    return new Message.Report(
        "" + id,
        "host" + id,
        true,
        trouble.isEmpty() ? up : new Status.Down(FallbackReason.NO_DEVICE, trouble),
        Map.of("pinnedBytes", pinnedBytes, "diskReads", 3L, "fileBytesAsked", 1L),
        "");
  }

  private static Counts rdmaBytes(long bytes) {
    return Counts.named(Map.of("rdmaBytesRead", bytes));
  }

  private String page(String... parameter) {
    return new StatsPage(
            stats.snapshot(),
            name -> parameter.length > 0 && name.equals(parameter[0]) ? parameter[1] : "")
        .render();
  }

  @Test
  void totalsComeFromTasksAndOutliveTheirExecutor() {
    stats.add(executor(1, "", 5));
    stats.add(executor(2, "", 10));
    stats.count("1", rdmaBytes(7), 0);
    stats.count("2", rdmaBytes(100), 0);
    stats.remove("1");
    stats.add(executor(1, "", 5));
    assertThat(List.of(stats.total("rdmaBytesRead"), stats.sumOverExecutors("pinnedBytes")))
        .containsExactly(107L, 10L);
    assertThat(stats.sumOverExecutors("diskReads")).isEqualTo(6);
    assertThat(page())
        .containsSubsequence(
            "Disk reads", "Executors (2)", "host2", "100 B", "1 (left)", "host1", "7 B");
  }

  @Test
  void aQueryHasTheTimeAndCpuOfAllItsStagesAndIsListedIfAnyShuffled() {
    Counts work = Counts.named(Map.of("taskMillis", 2000L, "taskCpuMicros", 1_500_000L));
    stats.list(new StageTraffic(1, 0, 7, "join", 2000, 4250, work.plus(rdmaBytes(1))));
    stats.list(new StageTraffic(0, 0, 7, "join", 1000, 2000, work));
    stats.list(new StageTraffic(2, 0, 8, "scan", 5000, 6000, work));
    assertThat(page())
        .containsSubsequence(
            "SQL queries (1)", "3.25 s", "4.00 s", "3.00 s", "Stages (1)", "2.25 s");
  }

  @Test
  void aCanarysVerdictCountsBlocksAndEachPathsBytes() {
    Counts task =
        Counts.named(
            Map.of(
                "ownReads",
                2L,
                "stockReads.setting",
                1L,
                "rdmaBytesRead",
                999L,
                "tcpBytesRead",
                1L));
    task.shareOut(Step.READ, 3000);
    IntStream.range(0, 1200).forEach(block -> task.addComparison(block == 5));
    stats.count(task, 0);
    assertThat(page())
        .containsSubsequence(
            "1,200 block(s)", "1 differed", "took 66%", "RDMA 99%", Sizes.format(2000), "1000 B");
  }

  @Test
  void theFiguresStayFewHoweverLongTheApplicationRuns() {
    for (int second = 0; second < 100_000; second += 10) {
      Counts counts = rdmaBytes(1);
      stats.count("1", counts, second * 1000L);
      stats.list(new StageTraffic(second, 0, second / 20, "q", 0, second * 1000L, counts));
    }
    Snapshot figures = stats.snapshot();
    assertThat(figures.bars()).hasSizeBetween(60, 120);
    assertThat(figures.bars().stream().mapToLong(bar -> bar.get(0)).sum()).isEqualTo(10_000);
    assertThat(figures.stages()).hasSize(1000).first().returns(99_990, StageTraffic::stage);
    assertThat(figures.queries())
        .hasSize(1000)
        .allMatch(query -> query.counts().byName().equals(Map.of("rdmaBytesRead", 2L)));
    assertThat(page("stages", "2"))
        .hasSizeLessThan(60_000)
        .contains(">99790<")
        .doesNotContain(">99990<");
  }

  @Test
  void aThousandExecutorsArePagedWithTheSickFirstAndReportSeldom() {
    IntStream.range(0, 999).forEach(id -> stats.add(executor(id, "", id)));
    assertThat(stats.add(executor(999, "no card", 0)).millis()).isEqualTo(10_000);
    assertThat(page())
        .hasSizeLessThan(60_000)
        .containsSubsequence("(1000)", "page=10", "no card", "127.0.0.1:0<", "127.0.0.1:98<")
        .doesNotContain("127.0.0.1:99<");
    assertThat(page("page", "99")).contains("127.0.0.1:998<");
    assertThat(page("find", ":573")).contains("(1)", "127.0.0.1:573<");
  }

  @Test
  void allTextIsEscaped() {
    String hostile = "\"><script>alert(1)</script>";
    Endpoint endpoint = new Endpoint(InetAddress.getLoopbackAddress(), 1, 0);
    stats.add(
        new Message.Report(
            hostile,
            hostile,
            true,
            new Status.Up(endpoint, hostile, "", 0, 0, ""),
            Map.of("pinShortfallBytes", 1L),
            hostile));
    stats.add(executor(2, hostile, 0));
    stats.list(new StageTraffic(0, 0, 0, hostile, 0, 0, rdmaBytes(1)));
    assertThat(page("find", hostile))
        .contains("&quot;&gt;&lt;script&gt;")
        .doesNotContain("<script");
  }

  @Test
  void anExecutorReportsOnlyWhatHasChangedAndRepeatsWhatTheDriverMissed() {
    AtomicBoolean isDeaf = new AtomicBoolean(true);
    AtomicLong bytes = new AtomicLong(1);
    List<Long> heard = new CopyOnWriteArrayList<>();
    try (StatsSender reporter =
        new StatsSender(
            message -> {
              if (isDeaf.getAndSet(false)) {
                throw new IOException("no reply");
              }
              heard.add(((Message.Report) message).gauges().get("pinnedBytes"));
              return new Message.Pause(0);
            },
            () -> executor(1, "", bytes.get()))) {
      reporter.begin();
      for (long value : List.of(1L, 2L)) {
        bytes.set(value);
        IntStream.range(0, 1000).forEach(task -> reporter.nudge());
        Fabric.eventually(() -> assertThat(heard).contains(value));
      }
    }
    assertThat(heard).containsExactly(1L, 2L);
  }
}
