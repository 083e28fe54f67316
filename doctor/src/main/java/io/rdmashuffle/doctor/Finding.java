package io.rdmashuffle.doctor;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The outcome of one check.
 *
 * @param fixes what to do, by where the executors run
 */
record Finding(String check, Level level, String detail, Map<String, String> fixes) {
  /** Only a failure rules out RDMA. */
  enum Level {
    OK,
    WARN,
    FAIL
  }

  static Finding ok(String check, String detail) {
    return new Finding(check, Level.OK, detail, Map.of());
  }

  static Finding warning(String check, String detail, Map<String, String> fixes) {
    return new Finding(check, Level.WARN, detail, fixes);
  }

  static Finding failure(String check, String detail, Map<String, String> fixes) {
    return new Finding(check, Level.FAIL, detail, fixes);
  }

  Finding withDetail(String other) {
    return new Finding(check, level, other, fixes);
  }

  /** For the way from an executor to the driver. */
  String[] toRow() {
    List<String> row = new ArrayList<>(List.of(check, level.name(), detail));
    fixes.forEach((platform, fix) -> row.addAll(List.of(platform, fix)));
    return row.toArray(String[]::new);
  }

  static Finding fromRow(String[] row) {
    Map<String, String> fixes = new LinkedHashMap<>();
    for (int i = 3; i < row.length; i += 2) {
      fixes.put(row[i], row[i + 1]);
    }
    return new Finding(row[0], Level.valueOf(row[1]), row[2], fixes);
  }
}
