package io.rdmashuffle.spark.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Sizes;
import io.rdmashuffle.transport.api.StockReason;
import io.rdmashuffle.transport.files.DiskUse;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The HTML of the RDMA tab. It needs no script, and shows long tables a page at a time. */
final class StatsPage {
  private static final int EXECUTOR_ROWS = 100;
  private static final int STAGE_ROWS = 20;

  private final Snapshot figures;
  private final UnaryOperator<String> parameters;
  private final boolean hasNoCards;
  private final Html html = new Html();

  /** A parameter that the request lacks is empty. */
  StatsPage(Snapshot figures, UnaryOperator<String> parameters) {
    this.figures = figures;
    this.parameters = parameters;
    List<ExecutorStats> executors = figures.roster().executors();
    hasNoCards = !executors.isEmpty() && executors.stream().allMatch(ExecutorStats::lacksCard);
  }

  String render() {
    Roster roster = figures.roster();
    if (!roster.release().isEmpty()) {
      html.add("<p>Version %s</p>", roster.release());
    }
    Verdict verdict = new Verdict(figures.totals());
    if (!verdict.saving().isEmpty()) {
      html.add("<h4>Saved</h4><p>%s</p>", verdict.saving());
    }
    if (figures.totals().comparedBlocks() > 0) {
      html.add("<p>%s</p>", verdict.canary());
    }
    html.add("<h4>Traffic</h4>");
    TrafficChart.draw(figures, html);
    if (hasNoCards) {
      html.add(
          "<p>No executor has an RDMA card, so all blocks use TCP. The plugin's writer and reader"
              + " need none.</p>");
    } else {
      whyTcp();
    }
    if (!roster.pinAdvice().isEmpty()) {
      html.add("<h4>Why push</h4><p>%s</p>", roster.pinAdvice());
    }
    disks(roster.executors());
    writersAndReaders();
    work("SQL queries", "queries", List.of("Query"), figures.queries());
    work("Stages", "stages", List.of("Stage", "Query"), figures.stages());
    if (!roster.executors().isEmpty()) {
      executors(roster.executors());
    }
    return html.toString();
  }

  private void whyTcp() {
    List<List<String>> rows = new ArrayList<>();
    for (FallbackReason reason : figures.totals().reasons()) {
      long bytes = figures.totals().tcpBytes(reason);
      rows.add(List.of(reason.label(), Sizes.format(bytes), reason.fix()));
    }
    if (!rows.isEmpty()) {
      html.add("<h4>Why TCP</h4>");
      html.table(List.of("Reason", "Bytes", "What to do"), rows);
    }
  }

  private void disks(List<ExecutorStats> executors) {
    ToLongFunction<DiskUse> total =
        use -> executors.stream().mapToLong(executor -> executor.get(use.label())).sum();
    if (total.applyAsLong(DiskUse.ASKED_BYTES) > 0) {
      html.add("<h4>Disks</h4>");
      html.table(
          List.of("Asked of map outputs", "Read from disk", "Disk reads"),
          List.of(diskCells(total)));
    }
  }

  private static List<String> diskCells(ToLongFunction<DiskUse> values) {
    return List.of(
        Sizes.format(values.applyAsLong(DiskUse.ASKED_BYTES)),
        Sizes.format(values.applyAsLong(DiskUse.DISK_BYTES)),
        "" + values.applyAsLong(DiskUse.DISK_READS));
  }

  private void writersAndReaders() {
    List<List<String>> rows = new ArrayList<>();
    for (Step step : Step.values()) {
      for (StockReason reason : StockReason.values()) {
        long uses = figures.totals().uses(step, reason);
        if (uses > 0) {
          rows.add(
              List.of(
                  step.label(),
                  reason == StockReason.NONE ? "The plugin's" : "Spark's",
                  size(figures.totals().bytes(step, reason)),
                  "" + uses,
                  reason.explanation()));
        }
      }
    }
    if (!rows.isEmpty()) {
      html.add("<h4>Writers and readers</h4>");
      html.table(List.of("Step", "Whose code ran", "Bytes", "Times", "Why Spark's"), rows);
    }
  }

  private void work(String title, String parameter, List<String> ids, List<StageTraffic> parts) {
    if (parts.isEmpty()) {
      return;
    }
    html.add("<h4 id=\"%s\">%s (%s), newest first</h4>", parameter, title, parts.size());
    List<String> headings = new ArrayList<>(ids);
    headings.addAll(
        List.of(
            "Description",
            "Time",
            "Task time",
            "CPU",
            "READ",
            "Push",
            "TCP",
            "Why TCP",
            "Writer",
            "Reader"));
    html.table(
        headings,
        page(parts, STAGE_ROWS, parameter).stream()
            .map(part -> row(part, ids.contains("Stage")))
            .toList());
  }

  private List<Object> row(StageTraffic part, boolean isStage) {
    List<Object> cells = new ArrayList<>();
    if (isStage) {
      cells.add(
          new Html.Link(
              part.stage() + (part.attempt() == 0 ? "" : " (retry " + part.attempt() + ")"),
              "../stages/stage/?id=" + part.stage() + "&attempt=" + part.attempt()));
    }
    cells.add(
        part.query() < 0
            ? ""
            : new Html.Link("" + part.query(), "../SQL/execution/?id=" + part.query()));
    cells.add(part.description());
    cells.add(seconds(part.startMillis() == 0 ? 0 : part.timeMillis() - part.startMillis()));
    cells.add(seconds(part.counts().taskMillis()));
    cells.add(seconds(part.counts().cpuMillis()));
    part.counts().byTransport().forEach(bytes -> cells.add(Sizes.format(bytes)));
    cells.add(reasons(part.counts()));
    Stream.of(Step.values()).forEach(step -> cells.add(whoRan(step, part.counts())));
    return cells;
  }

  /** An earlier release's log has zero for what it did not count. */
  private static String seconds(long millis) {
    return millis <= 0 ? "" : String.format(Locale.ROOT, "%,.2f s", (double) millis / 1000);
  }

  private static String size(long bytes) {
    return bytes == 0 ? "" : Sizes.format(bytes);
  }

  private String reasons(Counts counts) {
    return hasNoCards
        ? ""
        : counts.reasons().stream().map(FallbackReason::label).collect(Collectors.joining(", "));
  }

  private static String whoRan(Step step, Counts counts) {
    return Stream.of(StockReason.values())
        .filter(reason -> counts.uses(step, reason) > 0)
        .map(reason -> reason == StockReason.NONE ? "Plugin's" : "Spark's (" + reason.label() + ")")
        .collect(Collectors.joining(", "));
  }

  private void executors(List<ExecutorStats> executors) {
    String find = parameters.apply("find");
    List<List<String>> rows =
        executors.stream()
            .map(this::row)
            .filter(row -> row.stream().anyMatch(cell -> cell.contains(find)))
            .toList();
    html.add(
        "<h4 id=\"page\">Executors (%s), those in trouble first</h4><form"
            + " action=\"#page\"><p><input name=\"find\" value=\"%s\" placeholder=\"Id, host or"
            + " reason\"> <button>Find</button></p></form>",
        rows.size(), find);
    html.table(
        List.of(
            "Executor",
            "Host",
            "Version",
            "Device",
            "Address",
            "READ",
            "Push",
            "TCP",
            "Pinned / budget",
            "Fetch time p50 / p95 / p99",
            "Asked / from disk / reads",
            "Why TCP"),
        page(rows, EXECUTOR_ROWS, "page"));
  }

  private List<String> row(ExecutorStats executor) {
    List<String> cells =
        new ArrayList<>(
            List.of(
                executor.executorId() + (executor.hasLeft() ? " (left)" : ""),
                requireNonNullElse(executor.host(), ""),
                executor.release(),
                executor.device(),
                executor.address()));
    executor.counts().byTransport().forEach(bytes -> cells.add(Sizes.format(bytes)));
    cells.add(
        Sizes.format(executor.get("pinnedBytes"))
            + " / "
            + Sizes.format(executor.get(ExecutorStats.PIN_BUDGET)));
    cells.add(
        executor.get("fetchMicros.p99") == 0
            ? ""
            : Stream.of("p50", "p95", "p99")
                .map(
                    rank ->
                        String.format(
                            Locale.ROOT, "%.2f", executor.get("fetchMicros." + rank) / 1000.0))
                .collect(Collectors.joining(" / ", "", " ms")));
    cells.add(String.join(" / ", diskCells(use -> executor.get(use.label()))));
    cells.add(
        executor.trouble().isEmpty()
            ? reasons(executor.counts())
            : executor.lacksCard() ? "No card" : "RDMA is off: " + executor.trouble());
    return cells;
  }

  /** Adds links to the other pages, and returns the rows of the one that the parameter names. */
  private <T> List<T> page(List<T> rows, int size, String parameter) {
    int pages = Math.max(1, (rows.size() + size - 1) / size);
    String wanted = parameters.apply(parameter);
    int page = wanted.matches("[1-9]\\d{0,5}") ? Math.min(pages, Integer.parseInt(wanted)) : 1;
    if (pages > 1) {
      html.add("<p>Page");
      for (int other = 1; other <= pages; other++) {
        html.add(
            other == page
                ? " <strong>%3$s</strong>"
                : " <a href=\"?find=%s&amp;%s=%s#%2$s\">%3$s</a>",
            URLEncoder.encode(parameters.apply("find"), UTF_8),
            parameter,
            other);
      }
      html.add("</p>");
    }
    return rows.subList((page - 1) * size, Math.min(rows.size(), page * size));
  }
}
