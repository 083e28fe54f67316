package io.rdmashuffle.doctor.estimate;

import static java.util.stream.Collectors.joining;

import io.rdmashuffle.doctor.estimate.Comparison.Measure;
import io.rdmashuffle.transport.api.Sizes;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The survey as a person reads it. */
final class TextEstimate {
  private static final List<String> COLUMNS =
      List.of("Task time", "Writing", "Waiting", "Mean block", "Likely saving", "At most");

  private TextEstimate() {}

  static void print(Survey survey, PrintWriter out) {
    headline(survey, out);
    survey.comparisons().forEach(job -> compare(job, out));
    List<Application> applications = survey.applications.longestFirst();
    table(
        "Applications, by time spent writing and waiting",
        row(List.of("Application", "Ran for"), COLUMNS, "Name"),
        applications.stream()
            .map(
                one ->
                    row(
                        List.of(one.id(), time(one.busySeconds())),
                        figures(one.work(), one.saving()),
                        one.name() + (one.isFinished() ? "" : " (unfinished)")))
            .toList(),
        out);
    table(
        "Stages, by the same",
        row(List.of("Application", "Stage"), COLUMNS, "Description"),
        survey.stages.longestFirst().stream()
            .map(
                one ->
                    row(
                        List.of(one.applicationId(), one.id() + "." + one.attempt()),
                        figures(one.work(), one.saving()),
                        one.description()))
            .toList(),
        out);
    table(
        "Blocks read. Small ones gain most",
        List.of("Size", "Blocks", "Bytes"),
        blockSizes(survey.blockSizes),
        out);
    table(
        "With RDMA cards, this optional memory would spare the mappers' CPUs. The memlock limit"
            + " must be above it",
        List.of("Application", "Output per executor", "Settings"),
        applications.stream()
            .filter(one -> !one.memory().settings().isEmpty())
            .map(one -> List.of(one.id(), Sizes.format(one.memory().outputBytes()), advice(one)))
            .toList(),
        out);
    table(
        "Notes",
        List.of("Application", "Note"),
        applications.stream()
            .filter(one -> !one.note().isEmpty())
            .map(one -> List.of(one.id(), one.note()))
            .toList(),
        out);
  }

  private static void headline(Survey survey, PrintWriter out) {
    Work all = survey.candidatesWork;
    if (survey.candidateCount > 0) {
      out.printf(
          "%d application(s) used %s of task time: %s writing shuffle data, and %s waiting for"
              + " it.%nRDMA Shuffle would likely save %s of that task time, and at most %s.%n",
          survey.candidateCount,
          time(all.taskSeconds()),
          share(all.writeSeconds(), all.taskSeconds()),
          share(all.waitSeconds(), all.taskSeconds()),
          range(survey.saving, all),
          share(survey.saving.most(), all.taskSeconds()));
    }
    if (survey.saving.mostBytes() > 0) {
      out.printf(
          "It would also save %s to %s of the %s that they wrote to disk and sent between"
              + " executors.%n",
          Sizes.format(survey.saving.fewestBytes()),
          Sizes.format(survey.saving.mostBytes()),
          Sizes.format(all.bytesWritten()));
    }
    if (survey.candidateCount < survey.applicationCount) {
      out.printf(
          "%d %sapplication(s) already use RDMA Shuffle.%n",
          survey.applicationCount - survey.candidateCount,
          survey.candidateCount > 0 ? "other " : "");
    }
  }

  private static void compare(Comparison job, PrintWriter out) {
    List<List<String>> rows = new ArrayList<>();
    for (Measure measure : Measure.values()) {
      DoubleFunction<String> format =
          measure == Measure.BYTES ? bytes -> Sizes.format((long) bytes) : TextEstimate::exactTime;
      double without = measure.median(job.without());
      double with = measure.median(job.with());
      rows.add(
          List.of(
              measure.title,
              format.apply(without),
              format.apply(with),
              without > 0
                  ? String.format(Locale.ROOT, "%+.1f%%", 100 * (with / without - 1))
                  : "-"));
    }
    table(
        printable(
            "%s: medians of %d run(s) without the plugin, and %d with it"
                .formatted(job.name(), job.without().size(), job.with().size())),
        List.of("", "Without", "With", "Change"),
        rows,
        out);
    if (!job.caution().isEmpty()) {
      out.println("  " + job.caution());
    }
  }

  private static String exactTime(double seconds) {
    return String.format(Locale.ROOT, seconds < 100 ? "%.2f s" : "%,.0f s", seconds);
  }

  private static List<String> row(List<String> first, List<String> middle, String last) {
    return Stream.of(first, middle, List.of(last)).flatMap(List::stream).toList();
  }

  private static List<String> figures(Work work, Saving saving) {
    return List.of(
        time(work.taskSeconds()),
        time(work.writeSeconds()),
        time(work.waitSeconds()),
        work.blocksRead() == 0 ? "-" : Sizes.format(work.meanBlockBytes()),
        range(saving, work),
        share(saving.most(), work.taskSeconds()));
  }

  private static List<List<String>> blockSizes(BlockSizes sizes) {
    List<List<String>> rows = new ArrayList<>();
    for (int i = 0; i < sizes.blocks.length; i++) {
      if (sizes.blocks[i] > 0) {
        rows.add(
            List.of(
                i < BlockSizes.LIMITS.size()
                    ? "under " + Sizes.format(BlockSizes.LIMITS.get(i))
                    : "larger",
                share((double) sizes.blocks[i], (double) LongStream.of(sizes.blocks).sum()),
                share((double) sizes.bytes[i], (double) LongStream.of(sizes.bytes).sum())));
      }
    }
    return rows;
  }

  private static String advice(Application application) {
    return application.memory().settings().entrySet().stream()
        .map(Object::toString)
        .collect(joining(" "));
  }

  private static void table(
      String title, List<String> headings, List<List<String>> body, PrintWriter out) {
    if (body.isEmpty()) {
      return;
    }
    List<List<String>> rows = Stream.concat(Stream.of(headings), body.stream()).toList();
    int[] widths = new int[headings.size()];
    for (List<String> row : rows) {
      for (int i = 0; i < widths.length; i++) {
        widths[i] = Math.max(widths[i], row.get(i).length());
      }
    }
    out.printf("%n%s%n", title);
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int i = 0; i < widths.length; i++) {
        line.append("  ").append(row.get(i)).append(" ".repeat(widths[i] - row.get(i).length()));
      }
      out.println(printable(line.toString()).stripTrailing());
    }
  }

  /** A job's name must not break a line, or steer the terminal. */
  static String printable(String text) {
    return text.replaceAll("[\\p{Cc}\\p{Cf}]", " ");
  }

  private static String range(Saving saving, Work work) {
    String low = share(saving.low(), work.taskSeconds());
    String high = share(saving.high(), work.taskSeconds());
    return low.equals(high) ? low : low.replace("%", " to ") + high;
  }

  private static String share(double part, double whole) {
    return Math.round(whole > 0 ? 100 * part / whole : 0) + "%";
  }

  private static String time(double seconds) {
    return seconds < 120
        ? String.format(Locale.ROOT, "%.1f s", seconds)
        : seconds < 7200
            ? Math.round(seconds / 60) + " min"
            : String.format(Locale.ROOT, "%.1f h", seconds / 3600);
  }
}
