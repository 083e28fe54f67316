package io.rdmashuffle.mapreduce;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a reducer has copied from one NodeManager since its last report. The NodeManager can't count
 * that itself, since it never sees a READ.
 *
 * <pre>/rdma-served/JOB/BYTES/ROUNDS</pre>
 *
 * @param rounds each stands for one HTTP request, which Hadoop counts as one output
 */
record ServedReport(String job, long bytes, int rounds) {
  private static final String PATH = "/rdma-served/";
  private static final Pattern FORMAT = Pattern.compile(PATH + "(\\w+)/(\\d{1,18})/(\\d{1,9})");

  static Optional<ServedReport> parse(String path) {
    Matcher parts = FORMAT.matcher(path);
    return parts.matches()
        ? Optional.of(
            new ServedReport(
                parts.group(1), Long.parseLong(parts.group(2)), Integer.parseInt(parts.group(3))))
        : Optional.empty();
  }

  String path() {
    return PATH + job + "/" + bytes + "/" + rounds;
  }

  ServedReport plus(ServedReport other) {
    return new ServedReport(job, bytes + other.bytes, rounds + other.rounds);
  }
}
