package io.rdmashuffle.benchmarks;

import static io.rdmashuffle.benchmarks.SwitchingShuffleManager.PLUGIN;
import static io.rdmashuffle.benchmarks.SwitchingShuffleManager.STOCK;
import static io.rdmashuffle.benchmarks.SwitchingShuffleManager.TUNED;

import java.util.List;
import java.util.Locale;

/** Prints a row for each job, and hands its figures and targets to the report. */
final class JobTable {
  private static final String COLUMNS = "%-17s %13s %13s %13s %6s %6s %7s %7s %7s %6s%n";

  private final Report report;
  private final Situation situation;

  JobTable(Report report, Situation situation) {
    this.report = report;
    this.situation = situation;
    System.out.println(
        """
        Medians over the rounds, with the spread in brackets: the quartiles' distance over the median.
                                 stock's  --- the plugin's speed, as a multiple ---   stock's  CPU s per GB   disk\
        """);
    System.out.printf(
        COLUMNS,
        "job",
        "seconds",
        "of stock",
        "of tuned",
        "maps",
        "reads",
        "MB",
        "stock",
        "plugin",
        "ratio");
  }

  /** One of a job's several queries, which has no targets of its own. */
  void addQuery(JobRuns runs) {
    print("  " + runs.name(), Figures.of(runs));
  }

  void addJob(JobRuns runs, double aim) {
    Figures figures = Figures.of(runs);
    String name = runs.name();
    print(name, figures);
    report.chartQuietly(figures.whole);
    Figure speed = figures.whole.speedOver(STOCK, PLUGIN);
    report.atLeast(
        name + ": multiple of stock's speed",
        speed.median(PLUGIN),
        situation == Situation.PINNED ? aim : 1);
    report.atMost(name + ": spread of that multiple", speed.spread(PLUGIN), 0.1);
    report.atMost(name + ": bytes on disk / stock's", figures.disk.ratio(PLUGIN, STOCK), 1.03);
    double pushed =
        runs.sum("pushed", "bytes", run -> (double) run.count("pushedBytesRead")).median(PLUGIN)
            / runs.sum("remote", "bytes", run -> run.totals().remoteBytes.doubleValue())
                .median(PLUGIN);
    switch (situation) {
      case PINNED, ZSTD -> report.atMost(name + ": share of bytes pushed", pushed, 0);
      case PUSHED -> report.atLeast(name + ": share of bytes pushed", pushed, 0.9);
      case SPILLING -> {
        Figure spilled =
            runs.sum("spilled", "MB", run -> run.totals().spilledBytes.doubleValue() / 1e6);
        report.addQuietly(spilled);
        report.atLeast(name + ": MB that the plugin spilled", spilled.median(PLUGIN), 1);
      }
      case NO_DEVICE -> {}
    }
  }

  private void print(String label, Figures figures) {
    List.of(figures.whole, figures.maps, figures.reads, figures.cpu, figures.disk)
        .forEach(report::addQuietly);
    // Stock's bytes for both, so that writing more can't make a contender look thriftier.
    double gigabytes = figures.disk.median(STOCK) / 1e3;
    System.out.printf(
        COLUMNS,
        label,
        withSpread(figures.whole, STOCK),
        withSpread(figures.whole.speedOver(STOCK, PLUGIN), PLUGIN),
        withSpread(figures.whole.speedOver(TUNED, PLUGIN), PLUGIN),
        Figure.format(figures.maps.speedOver(STOCK, PLUGIN).median(PLUGIN)),
        Figure.format(figures.reads.speedOver(STOCK, PLUGIN).median(PLUGIN)),
        String.format(Locale.ROOT, "%.1f", figures.disk.median(STOCK)),
        Figure.format(figures.cpu.median(STOCK) / gigabytes),
        Figure.format(figures.cpu.median(PLUGIN) / gigabytes),
        String.format(Locale.ROOT, "%.3f", figures.disk.ratio(PLUGIN, STOCK)));
  }

  private static String withSpread(Figure figure, String contender) {
    return String.format(
        Locale.ROOT,
        "%.2f %5s",
        figure.median(contender),
        "(" + Math.round(100 * figure.spread(contender)) + "%)");
  }

  private record Figures(Figure whole, Figure maps, Figure reads, Figure cpu, Figure disk) {
    static Figures of(JobRuns runs) {
      return new Figures(
          runs.geometricMean("whole job", "s", JobRunner.Run::seconds),
          runs.geometricMean("map stages", "ms", run -> StageTimes.millis(run.stages().map)),
          runs.geometricMean("read stages", "ms", run -> StageTimes.millis(run.stages().read)),
          runs.sum("executors' CPU", "s", JobRunner.Run::cpuSeconds),
          runs.sum("on disk", "MB", run -> run.totals().writtenBytes.doubleValue() / 1e6));
    }
  }
}
