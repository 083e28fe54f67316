package io.rdmashuffle.doctor.estimate;

import static java.util.stream.Collectors.joining;

import io.rdmashuffle.transport.api.Sizes;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The survey as a person reads it. */
final class TextEstimate {
  private static final List<String> COLUMNS =
      List.of("Task time", "Writing", "Waiting", "Mean block", "Likely saving", "At most");

  private TextEstimate() {}

  static void print(Survey survey, PrintWriter out) {
    Work all = survey.work;
    out.printf(
        "%d application(s) used %s of task time: %s writing shuffle data, and %s waiting for it.%n"
            + "RDMA Shuffle would likely save %s of that task time, and at most %s.%n",
        survey.applicationCount,
        time(all.taskSeconds()),
        share(all.writeSeconds(), all.taskSeconds()),
        share(all.waitSeconds(), all.taskSeconds()),
        range(survey.saving, all),
        share(survey.saving.most(), all.taskSeconds()));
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
        "Memory that would keep these applications on READ, with a memlock limit above it",
        List.of("Application", "Output per executor", "Settings"),
        applications.stream()
            .filter(one -> one.memory().outputBytes() > 0)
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
    return application.memory().settings().isEmpty()
        ? "None: that is more than the heap. What does not fit is pushed, over RDMA too."
        : application.memory().settings().entrySet().stream()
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
    return share(saving.low(), work.taskSeconds()).replace("%", " to ")
        + share(saving.high(), work.taskSeconds());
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
