package io.rdmashuffle.doctor.estimate;

import io.rdmashuffle.doctor.logs.EventLog;
import io.rdmashuffle.doctor.logs.LogReader;
import io.rdmashuffle.doctor.logs.Problem;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Sums and rankings over all the logs that could be read. */
final class Survey {
  /** One copy of a log. Without a tally, it is left out. */
  private record Reading(EventLog log, @Nullable ApplicationTally tally, List<Problem> problems) {
    long eventCount() {
      return tally == null ? -1 : tally.eventCount();
    }
  }

  final Ranking<Application> applications;
  final Ranking<Stage> stages;
  final BlockSizes blockSizes = new BlockSizes();
  final List<Problem> problems = new ArrayList<>();
  Work work = Work.NONE;
  Saving saving = Saving.NONE;
  int applicationCount;

  /**
   * Of the applications that don't use the plugin throughout, which alone have anything to save.
   */
  Work candidatesWork = Work.NONE;

  int candidateCount;

  private final List<Application> comparable = new ArrayList<>();
  private final int top;

  Survey(int top) {
    this.top = top;
    applications = new Ranking<>(top, Application::work);
    stages = new Ranking<>(top, Stage::work);
  }

  /** Counts the fullest of the copies of one application's log. */
  void add(List<EventLog> copies) {
    Reading fullest =
        copies.stream()
            .map(this::read)
            .max(Comparator.comparingLong(Reading::eventCount))
            .orElseThrow();
    problems.addAll(fullest.problems);
    if (fullest.tally == null) {
      return;
    }
    Application application = fullest.tally.finish(fullest.log);
    applicationCount++;
    applications.add(application);
    work = work.plus(application.work());
    saving = saving.plus(application.saving());
    blockSizes.add(fullest.tally.blockSizes);
    fullest.tally.stages.longestFirst().forEach(stages::add);
    if (application.use() != Application.Use.ALL) {
      candidateCount++;
      candidatesWork = candidatesWork.plus(application.work());
    }
    if (application.use() != Application.Use.SOME
        && application.work().shuffles()
        && fullest.problems.isEmpty()
        && !fullest.log.isCompacted()) {
      comparable.add(application);
    }
  }

  List<Comparison> comparisons() {
    return Comparison.among(comparable).stream().limit(top).toList();
  }

  private Reading read(EventLog log) {
    ApplicationTally tally = new ApplicationTally(top);
    List<Problem> found = new ArrayList<>();
    for (EventLog.Part part : log.parts()) {
      if (part.missingBefore() > 0) {
        String outcome = tally.hasStarted() ? "The figures leave out that time" : "It is left out";
        found.add(
            new Problem(
                part.file().name(),
                0,
                "%d part(s) of this log are missing before this one. %s: copy the whole folder."
                    .formatted(part.missingBefore(), outcome)));
        if (!tally.hasStarted()) {
          return new Reading(log, null, found);
        }
        tally.skipGap();
      }
      boolean isLast = part.equals(log.parts().get(log.parts().size() - 1));
      Optional<Problem> damage = LogReader.read(part.file(), log.isOpen() && isLast, tally::add);
      if (damage.isPresent()) {
        return new Reading(log, null, List.of(damage.get()));
      }
    }
    if (!tally.hasStarted() && !log.isOpen()) {
      found.add(
          new Problem(
              log.name(),
              0,
              "no application starts in it. Of a rolling log, name the whole folder."));
    }
    return new Reading(log, tally.hasStarted() ? tally : null, found);
  }
}
