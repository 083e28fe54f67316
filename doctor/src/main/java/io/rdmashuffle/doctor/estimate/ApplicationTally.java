package io.rdmashuffle.doctor.estimate;

import io.rdmashuffle.doctor.estimate.Event.Field;
import io.rdmashuffle.transport.api.SparkManagers;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Adds up one log's events. It holds only the stages that are running, and the longest. */
final class ApplicationTally {
  private static final class Running {
    final Event submission;
    final Map<String, Long> bytesByExecutor = new HashMap<>();
    Work work = Work.NONE;

    Running(Event submission) {
      this.submission = submission;
    }
  }

  final Ranking<Stage> stages;
  final BlockSizes blockSizes = new BlockSizes();

  private final Map<List<Long>, Running> running = new HashMap<>();
  private final Set<String> executors = new HashSet<>();
  private Event environment = new Event(Map.of());
  private Event start = environment;
  private Work work = Work.NONE;
  private Saving saving = Saving.NONE;
  private long outputBytes;
  private long busyMillis;
  private long busyUntil;
  private boolean isBusy;
  private boolean isFinished;

  ApplicationTally(int top) {
    stages = new Ranking<>(top, Stage::work);
  }

  void add(Event event) {
    switch (event.text(Field.KIND)) {
      case "SparkListenerEnvironmentUpdate" -> environment = event;
      case "SparkListenerApplicationStart" -> start = event;
      case "SparkListenerApplicationEnd" -> isFinished = true;
      case "SparkListenerExecutorAdded" -> executors.add(event.text(Field.EXECUTOR));
      case "SparkListenerExecutorRemoved" -> executors.remove(event.text(Field.EXECUTOR));
      case "SparkListenerStageSubmitted" -> running.put(attemptOf(event), new Running(event));
      case "SparkListenerTaskEnd" -> addTask(event);
      case "SparkListenerStageCompleted" -> {
        Running stage = running.remove(attemptOf(event));
        if (stage != null) {
          end(stage);
        }
        isBusy &= !running.isEmpty();
      }
      default -> {}
    }
  }

  private static List<Long> attemptOf(Event event) {
    return List.of(event.number(Field.STAGE), event.number(Field.ATTEMPT));
  }

  /** A task that outlives its stage has delayed nothing. */
  private void addTask(Event event) {
    Running stage = running.get(attemptOf(event));
    if (stage != null) {
      Work task = Work.of(event);
      stage.work = stage.work.plus(task);
      stage.bytesByExecutor.merge(event.text(Field.EXECUTOR), task.bytesWritten(), Long::sum);
      blockSizes.add(task);
      long from = isBusy ? busyUntil : Math.max(busyUntil, event.number(Field.LAUNCH_TIME));
      busyUntil = Math.max(from, event.number(Field.FINISH_TIME));
      busyMillis += busyUntil - from;
      isBusy = true;
    }
  }

  private void end(Running stage) {
    Event submission = stage.submission;
    Saving its = Saving.of(stage.work, reach(submission));
    work = work.plus(stage.work);
    saving = saving.plus(its);
    // Its input stays pinned while it writes its output.
    outputBytes =
        Math.max(
            outputBytes,
            stage.work.bytesRead() / Math.max(1, executors.size())
                + stage.bytesByExecutor.values().stream().reduce(0L, Math::max));
    if (stage.work.bytesRead() + stage.work.bytesWritten() > 0) {
      stages.add(
          new Stage(
              start.text(Field.APP_ID),
              submission.number(Field.STAGE),
              submission.number(Field.ATTEMPT),
              submission
                  .values()
                  .getOrDefault(Field.DESCRIPTION, submission.text(Field.STAGE_NAME)),
              stage.work,
              its));
    }
  }

  private Saving.Reach reach(Event submission) {
    Saving.Reach reach = reachOfManager();
    if (reach != Saving.Reach.SQL_ROWS || !submission.text(Field.QUERY).isEmpty()) {
      return reach;
    }
    return environment.text(Field.SERIALIZER).contains("Kryo")
        ? Saving.Reach.KRYO_RECORDS
        : Saving.Reach.FETCHES;
  }

  private Saving.Reach reachOfManager() {
    String manager = environment.text(Field.MANAGER).strip();
    if (manager.equals(SparkManagers.OURS) || SparkManagers.keepsNoLocalFiles(manager)) {
      return Saving.Reach.NOTHING;
    }
    return manager.matches("(?i)|(tungsten-)?sort|.*\\.SortShuffleManager")
        ? Saving.Reach.SQL_ROWS
        : Saving.Reach.FETCHES;
  }

  boolean hasStarted() {
    return !start.values().isEmpty();
  }

  Application finish(EventLog log) {
    running.values().forEach(this::end);
    running.clear();
    String manager = environment.text(Field.MANAGER).strip();
    String note =
        switch (reachOfManager()) {
          case SQL_ROWS, KRYO_RECORDS -> "";
          case FETCHES -> "It uses " + manager + ", under which only fetches get faster.";
          case NOTHING ->
              manager.equals(SparkManagers.OURS)
                  ? "It already uses RDMA Shuffle."
                  : "It uses " + manager + ", under which the plugin does nothing.";
        };
    return new Application(
        start.text(Field.APP_ID),
        start.text(Field.APP_NAME),
        EventLog.nameOf(log.path()),
        isFinished,
        (double) busyMillis / 1e3,
        work,
        saving,
        MemoryAdvice.of(outputBytes, environment),
        note);
  }
}
