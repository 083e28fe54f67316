package io.rdmashuffle.spark.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Sizes;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import scala.xml.Utility;

/** The HTML of the RDMA tab. It needs no script, and shows a hundred executors at a time. */
final class StatsPage {
  private static final int ROWS = 100;
  private static final int CHART_WIDTH = 900;
  private static final int CHART_HEIGHT = 120;
  private static final List<String> TRANSPORTS = List.of("READ", "Push", "TCP");
  private static final List<String> COLOURS = List.of("#1f77b4", "#8fc1e3", "#e8710a");

  private final ClusterStats stats;
  private final StringBuilder html = new StringBuilder();

  StatsPage(ClusterStats stats) {
    this.stats = stats;
  }

  String render(String find, int page) {
    html.append("<h4>Traffic</h4><p>");
    List<Long> totals = byTransport(stats::total);
    for (int i = 0; i < totals.size(); i++) {
      append(
          "<svg width=\"12\" height=\"12\"><rect width=\"12\" height=\"12\" fill=\"%s\"/></svg> %s"
              + " <strong>%s</strong>&emsp;",
          COLOURS.get(i), TRANSPORTS.get(i), Sizes.format(totals.get(i)));
    }
    html.append("</p>");
    chart(stats.timeline());
    List<FallbackReason> reasons = ClusterStats.reasons(stats::total);
    if (!reasons.isEmpty()) {
      html.append("<h4>Why TCP</h4>");
      table(
          List.of("Reason", "Bytes", "What to do"),
          reasons.stream()
              .map(
                  reason ->
                      List.of(
                          reason.label(),
                          Sizes.format(stats.total("fallbackBytes." + reason.label())),
                          reason.fix()))
              .toList());
    }
    stats.pinAdvice().ifPresent(advice -> append("<h4>Why push</h4><p>%s</p>", advice));
    writersAndReaders();
    executors(find, page);
    return html.toString();
  }

  private void writersAndReaders() {
    List<List<String>> rows = new ArrayList<>();
    for (Step step : Step.values()) {
      rows.add(List.of(step.label(), "The plugin's", "" + stats.total(step.metric(null)), ""));
      for (StockReason reason : step.reasons()) {
        long uses = stats.total(step.metric(reason));
        if (uses > 0) {
          rows.add(List.of(step.label(), "Spark's", "" + uses, reason.explanation()));
        }
      }
    }
    html.append("<h4>Writers and readers</h4>");
    table(List.of("Step", "Whose code ran", "Times", "Why Spark's"), rows);
  }

  private void chart(ClusterStats.Timeline timeline) {
    Map<Long, List<Long>> bars = new TreeMap<>();
    ClusterStats.Sample before = new ClusterStats.Sample(0, 0, 0, 0);
    for (ClusterStats.Sample sample : timeline.samples()) {
      bars.put(
          sample.endMillis() / timeline.periodMillis(),
          List.of(
              sample.readBytes() - before.readBytes(),
              sample.pushedBytes() - before.pushedBytes(),
              sample.tcpBytes() - before.tcpBytes()));
      before = sample;
    }
    long peak =
        bars.values().stream()
            .mapToLong(bar -> bar.get(0) + bar.get(1) + bar.get(2))
            .max()
            .orElse(0);
    if (peak == 0) {
      html.append("<p>No block has been fetched from another host yet.</p>");
      return;
    }
    long periods = Math.max(30, before.endMillis() / timeline.periodMillis() + 1);
    long width = CHART_WIDTH / periods;
    append(
        "<svg role=\"img\" aria-label=\"Bytes by transport over time\" width=\"%s\" height=\"%s\""
            + " font-size=\"12\" fill=\"currentColor\">",
        CHART_WIDTH, CHART_HEIGHT + 40);
    append(
        "<text y=\"12\">%s/s</text><path d=\"M0 18H%s M0 %sH%2$s\" stroke=\"#999\""
            + " stroke-width=\"0.5\"/>",
        Sizes.format(peak * 1000 / timeline.periodMillis()), periods * width, CHART_HEIGHT + 18);
    bars.forEach(
        (period, bar) -> {
          long top = CHART_HEIGHT + 18;
          for (int i = 0; i < bar.size(); i++) {
            long height = Math.round((double) bar.get(i) / peak * CHART_HEIGHT);
            top -= height;
            append(
                "<rect x=\"%s\" y=\"%s\" width=\"%s\" height=\"%s\" fill=\"%s\"><title>%s"
                    + " %s</title></rect>",
                period * width,
                top,
                width - 1,
                height,
                COLOURS.get(i),
                TRANSPORTS.get(i),
                Sizes.format(bar.get(i)));
          }
        });
    append(
        "<text y=\"%1$s\">start</text><text x=\"%2$s\" y=\"%1$s\" text-anchor=\"end\">%3$s"
            + " s</text></svg>",
        CHART_HEIGHT + 33, periods * width, periods * timeline.periodMillis() / 1000);
  }

  private void executors(String find, int wantedPage) {
    List<List<String>> rows =
        stats.executors().stream()
            .sorted(
                Comparator.comparing((ExecutorStats executor) -> executor.trouble().isEmpty())
                    .thenComparingLong(executor -> -executor.get("tcpBytesRead"))
                    .thenComparingInt(executor -> executor.executorId().length())
                    .thenComparing(ExecutorStats::executorId))
            .map(StatsPage::row)
            .filter(row -> row.stream().anyMatch(cell -> cell.contains(find)))
            .toList();
    int pages = Math.max(1, (rows.size() + ROWS - 1) / ROWS);
    int page = Math.max(1, Math.min(pages, wantedPage));
    append(
        "<h4>Executors (%s), those in trouble first</h4><form><p><input name=\"find\" value=\"%s\""
            + " placeholder=\"Id, address or reason\"> <button>Find</button>",
        rows.size(), find);
    for (int other = 1; pages > 1 && other <= pages; other++) {
      append(
          other == page ? " <strong>%2$s</strong>" : " <a href=\"?find=%s&amp;page=%2$s\">%2$s</a>",
          URLEncoder.encode(find, UTF_8),
          other);
    }
    html.append("</p></form>");
    table(
        List.of(
            "Executor",
            "Device",
            "Address",
            "READ",
            "Push",
            "TCP",
            "Pinned / budget",
            "Fetch time p50 / p95 / p99",
            "Why TCP"),
        rows.subList((page - 1) * ROWS, Math.min(rows.size(), page * ROWS)));
  }

  private static List<String> row(ExecutorStats executor) {
    List<String> cells =
        new ArrayList<>(List.of(executor.executorId(), executor.device(), executor.address()));
    byTransport(executor::get).forEach(bytes -> cells.add(Sizes.format(bytes)));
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
    cells.add(
        executor.trouble().isEmpty()
            ? ClusterStats.reasons(executor::get).stream()
                .map(FallbackReason::label)
                .collect(Collectors.joining(", "))
            : "RDMA is off: " + executor.trouble());
    return cells;
  }

  private static List<Long> byTransport(ToLongFunction<String> bytesOf) {
    long pushed = bytesOf.applyAsLong("pushedBytesRead");
    return List.of(
        bytesOf.applyAsLong("rdmaBytesRead") - pushed, pushed, bytesOf.applyAsLong("tcpBytesRead"));
  }

  private void table(List<String> headings, List<List<String>> rows) {
    html.append("<table class=\"table table-bordered table-sm table-striped\"><thead><tr>");
    headings.forEach(heading -> append("<th>%s</th>", heading));
    html.append("</tr></thead><tbody>");
    for (List<String> row : rows) {
      html.append("<tr>");
      row.forEach(
          cell ->
              append(
                  cell.length() < 32 ? "<td class=\"text-nowrap\">%s</td>" : "<td>%s</td>", cell));
      html.append("</tr>");
    }
    html.append("</tbody></table>");
  }

  /** The only way that a value gets into the page, so every one is escaped. */
  @SuppressWarnings("AnnotateFormatMethod")
  private void append(String template, Object... values) {
    html.append(
        template.formatted(
            Stream.of(values).map(value -> Utility.escape(value.toString())).toArray()));
  }
}
