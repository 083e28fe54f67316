package io.rdmashuffle.doctor;

import java.util.ArrayList;
import java.util.List;

/** The verdict, and the findings as a person reads them. */
final class Report {
  private Report() {}

  static boolean passed(List<Finding> findings) {
    return findings.stream().noneMatch(finding -> finding.level() == Finding.Level.FAIL);
  }

  static String text(List<Finding> findings) {
    List<String> lines = new ArrayList<>();
    boolean hasNoCard = findings.contains(HostChecks.NO_CARD);
    for (Finding finding : findings) {
      if (hasNoCard && HostChecks.OF_CARDS.contains(finding.check())) {
        continue;
      }
      lines.add("%-4s  %-11s  %s".formatted(finding.level(), finding.check(), finding.detail()));
      finding
          .fixes()
          .forEach(
              (platform, fix) ->
                  lines.add(
                      "%19s%s: %s"
                          .formatted("", platform.equals("anywhere") ? "Fix" : platform, fix)));
    }
    return String.join("\n", lines);
  }
}
