package io.rdmashuffle.doctor.estimate;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

/** Runs of one job, without the plugin and with it. */
record Comparison(List<Application> without, List<Application> with) {
  /** Input that differs by more would hide a gain of 5%. */
  private static final double MOST_DIFFERENT_RECORDS = 0.05;

  /** What is compared. The keys are the JSON's. */
  @SuppressWarnings("ImmutableEnumChecker")
  enum Measure {
    TIME("Ran for", "busySeconds", Application::busySeconds),
    TASK_TIME("Task time", "taskSeconds", run -> run.work().taskSeconds()),
    CPU("CPU", "cpuSeconds", run -> run.work().cpuSeconds()),
    BYTES("Shuffle bytes", "bytesWritten", run -> (double) run.work().bytesWritten());

    final String title;
    final String key;
    private final ToDoubleFunction<Application> value;

    Measure(String title, String key, ToDoubleFunction<Application> value) {
      this.title = title;
      this.key = key;
      this.value = value;
    }

    double median(List<Application> runs) {
      double[] sorted = runs.stream().mapToDouble(value).sorted().toArray();
      return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }

    /** From the least to the most. */
    double range(List<Application> runs) {
      var all = runs.stream().mapToDouble(value).summaryStatistics();
      return all.getMax() - all.getMin();
    }
  }

  /**
   * Runs are of one job if their names are the same but for dates and the like. Of those that
   * leaves alone, runs are if they shuffled the same number of records. The longest job comes
   * first.
   */
  static List<Comparison> among(List<Application> runs) {
    List<Comparison> found = new ArrayList<>();
    List<Application> alone = new ArrayList<>();
    for (Comparison named : group(runs, run -> run.name().replaceAll("\\d{4}[-\\d:.T_/]*", "#"))) {
      if (named.hasBothSides()) {
        found.add(named);
      } else {
        alone.addAll(named.with.isEmpty() ? named.without : named.with);
      }
    }
    group(alone, run -> run.work().recordsWritten()).stream()
        .filter(Comparison::hasBothSides)
        .forEach(found::add);
    found.sort(Comparator.comparingDouble(job -> -Measure.TASK_TIME.median(job.without)));
    return found;
  }

  private static Collection<Comparison> group(
      List<Application> runs, Function<Application, Object> jobOf) {
    Map<Object, Comparison> jobs = new LinkedHashMap<>();
    for (Application run : runs) {
      Comparison job =
          jobs.computeIfAbsent(
              jobOf.apply(run), first -> new Comparison(new ArrayList<>(), new ArrayList<>()));
      (run.use() == Application.Use.ALL ? job.with : job.without).add(run);
    }
    return jobs.values();
  }

  private boolean hasBothSides() {
    return !without.isEmpty() && !with.isEmpty();
  }

  String name() {
    return without.get(0).name();
  }

  /** Why the figures may mislead, or empty. */
  String caution() {
    double records = meanRecords(without);
    if (Math.abs(meanRecords(with) - records) > MOST_DIFFERENT_RECORDS * records) {
      return "The two sides shuffled different numbers of records, so their input or their plan"
          + " differed.";
    }
    if (without.stream().anyMatch(run -> !run.isFinished())
        || with.stream().anyMatch(run -> !run.isFinished())) {
      return "Not every run had finished.";
    }
    double noise = Math.max(Measure.TIME.range(without), Measure.TIME.range(with));
    return noise > Math.abs(Measure.TIME.median(with) - Measure.TIME.median(without))
        ? "The times of one side's runs differ by more than the two sides do. Make more runs."
        : "";
  }

  private static double meanRecords(List<Application> runs) {
    return runs.stream().mapToLong(run -> run.work().recordsWritten()).average().orElseThrow();
  }
}
