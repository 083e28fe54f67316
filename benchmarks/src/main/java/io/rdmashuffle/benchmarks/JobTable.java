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
  private final JobPlan plan;

  JobTable(Report report, JobPlan plan) {
    this.report = report;
    this.plan = plan;
    System.out.printf(
        "Scale %s, rounds: %d, passes: %d. Figures are medians; in brackets is the quartiles'"
            + " distance over the median.%n",
        plan.scale(), plan.rounds(), plan.passes());
    System.out.printf(
        "%31s %41s %7s %15s %6s%n",
        "stock's", "-------- the plugin's multiple --------", "stock's", "CPU s per GB", "disk");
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
        plan.situation() == Situation.PINNED ? aim : 1);
    if (plan.showsSpread()) {
      report.atMost(name + ": spread of that multiple", speed.spread(PLUGIN), 0.1);
    }
    report.atMost(name + ": bytes on disk / stock's", figures.disk.ratio(PLUGIN, STOCK), 1.03);
    double pushed =
        runs.sum("pushed", "bytes", run -> (double) run.count("pushedBytesRead")).median(PLUGIN)
            / runs.sum("remote", "bytes", run -> run.totals().remoteBytes.doubleValue())
                .median(PLUGIN);
    switch (plan.situation()) {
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
        plan.contenders().contains(TUNED)
            ? withSpread(figures.whole.speedOver(TUNED, PLUGIN), PLUGIN)
            : "-",
        Figure.format(figures.maps.speedOver(STOCK, PLUGIN).median(PLUGIN)),
        Figure.format(figures.reads.speedOver(STOCK, PLUGIN).median(PLUGIN)),
        String.format(Locale.ROOT, "%.1f", figures.disk.median(STOCK)),
        Figure.format(figures.cpu.median(STOCK) / gigabytes),
        Figure.format(figures.cpu.median(PLUGIN) / gigabytes),
        String.format(Locale.ROOT, "%.3f", figures.disk.ratio(PLUGIN, STOCK)));
  }

  private String withSpread(Figure figure, String contender) {
    return String.format(Locale.ROOT, "%.2f", figure.median(contender))
        + (plan.showsSpread()
            ? "%6s".formatted("(" + Math.round(100 * figure.spread(contender)) + "%)")
            : "");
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
