package io.rdmashuffle.doctor.logs;

import io.rdmashuffle.doctor.logs.Event.Field;
import io.rdmashuffle.doctor.logs.EventLog.Part;
import io.rdmashuffle.doctor.logs.EventLog.Source;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Puts together the logs that were rolled into several files of one folder. */
final class RolledParts {
  /** Spark numbers its parts in their names, from 1. An application's id has no dot there. */
  private static final Pattern SPARKS = Pattern.compile("events_(\\d{1,18})_([^. ]*).*");

  private static final Pattern STATUS = Pattern.compile("appstatus_([^.]*)(\\.inprogress)?");

  /** Databricks numbers them in their first events, from 0. */
  private record Series(String folder, String id, boolean isDatabricks) {}

  private final Map<Series, NavigableMap<Long, Source>> series = new LinkedHashMap<>();
  private final Set<Series> finished = new HashSet<>();

  /** Says whether the file is Spark's mark beside a rolling log. */
  boolean takeStatus(Source file) {
    Matcher status = STATUS.matcher(file.fileName());
    if (status.matches() && status.group(2) == null) {
      finished.add(new Series(file.folder(), status.group(1), false));
    }
    return status.matches();
  }

  /** Says whether the file is a part. */
  boolean take(Source file) {
    Matcher name = SPARKS.matcher(file.fileName());
    if (name.matches()) {
      add(new Series(file.folder(), name.group(2), false), Long.parseLong(name.group(1)), file);
      return true;
    }
    Event first = LogReader.find(file, any -> true);
    boolean isPart = first.text(Field.ROLLOVER).matches("\\d{1,18}");
    if (isPart) {
      add(
          new Series(file.folder(), first.text(Field.CONTEXT), true),
          first.number(Field.ROLLOVER),
          file);
    }
    return isPart;
  }

  /** A part can be there twice: compressed and not, or while it is being rolled or compacted. */
  private void add(Series log, long number, Source file) {
    series
        .computeIfAbsent(log, first -> new TreeMap<>())
        .merge(number, file, (one, other) -> isCompacted(one) || isLive(other) ? one : other);
  }

  private static boolean isCompacted(Source part) {
    return part.fileName().contains(".compact");
  }

  private static boolean isLive(Source part) {
    return part.fileName().equals("eventlog");
  }

  List<EventLog> logs() {
    return series.entrySet().stream().map(log -> assemble(log.getKey(), log.getValue())).toList();
  }

  private EventLog assemble(Series log, NavigableMap<Long, Source> files) {
    List<Part> parts = new ArrayList<>();
    long expected = log.isDatabricks ? 0 : 1;
    for (Map.Entry<Long, Source> file : files.entrySet()) {
      // A compacted part stands for all before it.
      if (isCompacted(file.getValue())) {
        parts.clear();
        expected = file.getKey();
      }
      parts.add(new Part(file.getValue(), file.getKey() - expected));
      expected = file.getKey() + 1;
    }
    String name = log.folder.isEmpty() ? "." : log.folder.substring(0, log.folder.length() - 1);
    return new EventLog(name, parts, !finished.contains(log), isCompacted(parts.get(0).file()));
  }
}
