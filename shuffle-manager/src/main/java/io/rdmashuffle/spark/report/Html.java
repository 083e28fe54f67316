package io.rdmashuffle.spark.report;

import java.util.List;
import java.util.stream.Stream;
import scala.xml.Utility;

/** A page under construction. */
final class Html {
  /** Text that leads to another page of the UI. */
  record Link(String text, String target) {
    @Override
    public String toString() {
      return text;
    }
  }

  private final StringBuilder page = new StringBuilder();

  /** The only way that a value gets into the page, so every one is escaped. */
  @SuppressWarnings("AnnotateFormatMethod")
  void add(String template, Object... values) {
    page.append(
        template.formatted(
            Stream.of(values).map(value -> Utility.escape(value.toString())).toArray()));
  }

  void table(List<String> headings, List<? extends List<?>> rows) {
    add("<table class=\"table table-bordered table-sm table-striped\"><thead><tr>");
    headings.forEach(heading -> add("<th>%s</th>", heading));
    add("</tr></thead><tbody>");
    for (List<?> row : rows) {
      add("<tr>");
      row.forEach(this::cell);
      add("</tr>");
    }
    add("</tbody></table>");
  }

  private void cell(Object value) {
    if (value instanceof Link link) {
      add("<td class=\"text-nowrap\"><a href=\"%s\">%s</a></td>", link.target, link.text);
    } else {
      add(
          value.toString().length() < 32 ? "<td class=\"text-nowrap\">%s</td>" : "<td>%s</td>",
          value);
    }
  }

  @Override
  public String toString() {
    return page.toString();
  }
}
