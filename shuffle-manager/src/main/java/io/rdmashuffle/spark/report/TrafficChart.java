package io.rdmashuffle.spark.report;

import io.rdmashuffle.transport.api.Sizes;
import java.util.List;

/** The bytes of the three transports: their totals as a legend, and bars over time. */
final class TrafficChart {
  private static final int WIDTH = 900;
  private static final int HEIGHT = 120;
  private static final List<String> TRANSPORTS = List.of("READ", "Push", "TCP");
  private static final List<String> COLOURS = List.of("#1f77b4", "#8fc1e3", "#e8710a");

  private TrafficChart() {}

  static void draw(Snapshot figures, Html html) {
    html.add("<p>");
    List<Long> totals = figures.totals().byTransport();
    for (int i = 0; i < totals.size(); i++) {
      html.add(
          "<svg width=\"12\" height=\"12\"><rect width=\"12\" height=\"12\" fill=\"%s\"/></svg> %s"
              + " <strong>%s</strong>&emsp;",
          COLOURS.get(i), TRANSPORTS.get(i), Sizes.format(totals.get(i)));
    }
    html.add("</p>");
    long peak = figures.bars().stream().mapToLong(TrafficChart::sum).max().orElse(0);
    if (peak > 0) {
      drawBars(figures.bars(), figures.periodMillis(), peak, html);
    } else if (sum(totals) == 0) {
      html.add("<p>No task that fetched a block from another host has ended.</p>");
    }
  }

  private static long sum(List<Long> bytes) {
    return bytes.stream().mapToLong(Long::longValue).sum();
  }

  private static void drawBars(List<List<Long>> bars, long periodMillis, long peak, Html html) {
    long periods = Math.max(30, bars.size());
    long width = WIDTH / periods;
    html.add(
        "<svg role=\"img\" aria-label=\"Bytes by transport over time\" width=\"%s\" height=\"%s\""
            + " font-size=\"12\" fill=\"currentColor\">",
        WIDTH, HEIGHT + 40);
    html.add(
        "<text y=\"12\">%s/s</text><path d=\"M0 18H%s M0 %sH%2$s\" stroke=\"#999\""
            + " stroke-width=\"0.5\"/>",
        Sizes.format(peak * 1000 / periodMillis), periods * width, HEIGHT + 18);
    for (int period = 0; period < bars.size(); period++) {
      long top = HEIGHT + 18;
      for (int i = 0; i < TRANSPORTS.size(); i++) {
        long bytes = bars.get(period).get(i);
        long height = Math.round((double) bytes / peak * HEIGHT);
        top -= height;
        if (bytes > 0) {
          html.add(
              "<rect x=\"%s\" y=\"%s\" width=\"%s\" height=\"%s\" fill=\"%s\"><title>%s"
                  + " %s</title></rect>",
              period * width,
              top,
              width - 1,
              height,
              COLOURS.get(i),
              TRANSPORTS.get(i),
              Sizes.format(bytes));
        }
      }
    }
    html.add(
        "<text y=\"%1$s\">start</text><text x=\"%2$s\" y=\"%1$s\" text-anchor=\"end\">%3$s"
            + " s</text></svg>",
        HEIGHT + 33, periods * width, periods * periodMillis / 1000);
  }
}
