package io.rdmashuffle.doctor.estimate;

import java.util.ArrayList;
import java.util.List;

/** Sums and rankings over all the logs that could be read. */
final class Survey {
  final Ranking<Application> applications;
  final Ranking<Stage> stages;
  final BlockSizes blockSizes = new BlockSizes();
  final List<Problem> problems = new ArrayList<>();
  Work work = Work.NONE;
  Saving saving = Saving.NONE;
  int applicationCount;

  private final int top;

  Survey(int top) {
    this.top = top;
    applications = new Ranking<>(top, Application::work);
    stages = new Ranking<>(top, Stage::work);
  }

  void read(EventLog log) {
    ApplicationTally tally = new ApplicationTally(top);
    Problem problem = LogReader.read(log, tally::add).orElse(null);
    if (problem != null) {
      problems.add(problem);
    } else if (tally.hasStarted()) {
      Application application = tally.finish(log);
      applicationCount++;
      applications.add(application);
      work = work.plus(application.work());
      saving = saving.plus(application.saving());
      blockSizes.add(tally.blockSizes);
      tally.stages.longestFirst().forEach(stages::add);
    } else if (!log.isOpen()) {
      problems.add(
          new Problem(
              EventLog.nameOf(log.path()),
              0,
              "no application starts in it. Of a rolling log, name the whole folder."));
    }
  }
}
