package io.rdmashuffle.doctor.estimate;

import io.rdmashuffle.doctor.estimate.Application.Use;
import io.rdmashuffle.doctor.estimate.Prospect.Reach;
import io.rdmashuffle.doctor.logs.Event;
import io.rdmashuffle.doctor.logs.Event.Field;
import io.rdmashuffle.doctor.logs.Event.Sign;
import io.rdmashuffle.doctor.logs.EventLog;
import io.rdmashuffle.transport.api.SparkCodec;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Adds up one log's events. It holds only the stages that are running, and the longest. */
final class ApplicationTally {
  private static final class Running {
    final long id;
    final long attempt;
    final String description;
    final boolean writesRows;
    final boolean readsRows;
    final boolean isPluginOff;
    final Map<String, Long> bytesByExecutor = new HashMap<>();
    Work work = Work.NONE;

    Running(Event submission) {
      LoggedSettings session = new LoggedSettings(submission.settings());
      id = submission.number(Field.STAGE);
      attempt = submission.number(Field.ATTEMPT);
      description = session.find("spark.job.description").orElse(submission.text(Field.STAGE_NAME));
      Set<Sign> signs = submission.signs();
      boolean isInQuery = session.find("spark.sql.execution.id").isPresent();
      writesRows =
          !signs.contains(Sign.WRITES_RECORDS) && (isInQuery || signs.contains(Sign.WRITES_ROWS));
      readsRows =
          signs.contains(Sign.READS_ROWS) || (isInQuery && !signs.contains(Sign.READS_RECORDS));
      isPluginOff = session.turnsPluginOff();
    }
  }

  final Ranking<Stage> stages;
  final BlockSizes blockSizes = new BlockSizes();

  private final Map<List<Long>, Running> running = new HashMap<>();
  private final Set<String> executors = new HashSet<>();
  private String sparkVersion = "";
  private LoggedSettings settings = new LoggedSettings(Map.of());
  private Prospect prospect = Prospect.of("", "", settings);
  private boolean isPluginOn;
  private boolean isZstd;
  private Event start = Event.NONE;
  private Work work = Work.NONE;
  private Saving saving = Saving.NONE;
  private long eventCount;
  private long outputBytes;
  private long busyMillis;
  private long busyUntil;
  private boolean isBusy;
  private boolean isFinished;
  private boolean shuffledWithPlugin;
  private boolean shuffledWithout;

  ApplicationTally(int top) {
    stages = new Ranking<>(top, Stage::work);
  }

  void add(Event event) {
    eventCount++;
    switch (event.text(Field.KIND)) {
      case "SparkListenerLogStart", "DBCEventLoggingListenerMetadata" ->
          sparkVersion = event.text(Field.SPARK_VERSION);
      case "SparkListenerEnvironmentUpdate" -> {
        settings = new LoggedSettings(event.settings());
        prospect = Prospect.of(sparkVersion, event.text(Field.JAVA_VERSION), settings);
        isPluginOn = prospect.isInstalled() && !settings.turnsPluginOff();
        isZstd = settings.codec().equals(Optional.of(SparkCodec.ZSTD));
      }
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

  /** Events are missing here, among them perhaps the ends of the running stages. */
  void skipGap() {
    running.values().forEach(this::end);
    running.clear();
    isBusy = false;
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
    boolean hadPlugin = isPluginOn && !stage.isPluginOff;
    Saving its =
        hadPlugin
            ? Saving.NONE
            : Saving.of(
                stage.work,
                prospect.reach(),
                new Saving.Content(stage.writesRows, stage.readsRows, isZstd));
    work = work.plus(stage.work);
    saving = saving.plus(its);
    // Its input stays pinned while it writes its output.
    outputBytes =
        Math.max(
            outputBytes,
            stage.work.bytesRead() / Math.max(1, executors.size())
                + stage.bytesByExecutor.values().stream().reduce(0L, Math::max));
    if (stage.work.shuffles()) {
      shuffledWithPlugin |= hadPlugin;
      shuffledWithout |= !hadPlugin;
      stages.add(
          new Stage(
              start.text(Field.APP_ID),
              stage.id,
              stage.attempt,
              stage.description,
              stage.work,
              its));
    }
  }

  boolean hasStarted() {
    return start.has(Field.KIND);
  }

  long eventCount() {
    return eventCount;
  }

  Application finish(EventLog log) {
    skipGap();
    Use use =
        shuffledWithout
            ? (shuffledWithPlugin ? Use.SOME : Use.NONE)
            : isPluginOn ? Use.ALL : Use.NONE;
    String note =
        switch (use) {
          case ALL -> "It already uses RDMA Shuffle.";
          case SOME ->
              "It uses RDMA Shuffle, but some of its sessions turned that off. " + prospect.note();
          case NONE ->
              (prospect.isInstalled() ? "RDMA Shuffle is installed, but its mode is off. " : "")
                  + prospect.note();
        };
    boolean isFetched =
        prospect.reach() != Reach.NOTHING && (work.remoteBlocks() > 0 || work.blocksRead() == 0);
    return new Application(
        start.text(Field.APP_ID),
        start.text(Field.APP_NAME),
        log.name(),
        isFinished,
        use,
        (double) busyMillis / 1e3,
        work,
        saving,
        MemoryAdvice.of(outputBytes, isFetched, settings),
        (note.strip()
                + (log.isCompacted() ? " Its log was compacted, and lacks its earlier jobs." : ""))
            .strip());
  }
}
