package io.rdmashuffle.spark.report;

import io.rdmashuffle.spark.compat.TaskMail;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.function.Consumer;
import org.apache.commons.collections4.map.LRUMap;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;
import org.apache.spark.scheduler.SparkListenerStageCompleted;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.scheduler.StageInfo;

/** On the driver: adds each ended task's counts to the totals, and hands on each stage's sums. */
public final class StageCounter extends SparkListener {
  private static final int DESCRIPTION_CHARS = 200;

  private record Attempt(int stage, int number) {
    static Attempt of(StageInfo stage) {
      return new Attempt(stage.stageId(), stage.attemptNumber());
    }
  }

  private final ClusterStats stats;
  private final Consumer<StageTraffic> onStage;
  private final Map<Attempt, StageTraffic> running = new HashMap<>();

  /** With no counts. A killed or speculative task can end after its stage has. */
  private final Map<Attempt, StageTraffic> recent = new LRUMap<>(1000);

  public StageCounter(ClusterStats stats, Consumer<StageTraffic> onStage) {
    this.stats = stats;
    this.onStage = onStage;
  }

  @Override
  public void onStageSubmitted(SparkListenerStageSubmitted event) {
    Properties job = Objects.requireNonNullElseGet(event.properties(), Properties::new);
    Attempt attempt = Attempt.of(event.stageInfo());
    StageTraffic none =
        nothingIn(
            attempt,
            NumberUtils.toLong(job.getProperty("spark.sql.execution.id"), -1),
            job.getProperty("spark.job.description", event.stageInfo().name()),
            event.stageInfo().submissionTime().getOrElse(() -> 0L));
    running.put(attempt, none);
    recent.put(attempt, none);
  }

  private static StageTraffic nothingIn(
      Attempt attempt, long query, String description, long startMillis) {
    String brief = StringUtils.abbreviate(description, DESCRIPTION_CHARS);
    return new StageTraffic(
        attempt.stage, attempt.number, query, brief, startMillis, 0, new Counts());
  }

  @Override
  public void onTaskEnd(SparkListenerTaskEnd task) {
    String executorId = task.taskInfo().executorId();
    if (task.taskMetrics() == null) {
      return;
    }
    Counts counts =
        TaskCounts.settle(
            TaskMail.receive(task.taskMetrics()).orElse(null),
            task.taskMetrics().shuffleReadMetrics().remoteBytesRead());
    counts.shareOut(Step.WRITE, task.taskMetrics().shuffleWriteMetrics().bytesWritten());
    counts.shareOut(Step.READ, task.taskMetrics().shuffleReadMetrics().totalBytesRead());
    long now = task.taskInfo().finishTime();
    counts.addTime(
        Math.max(0, now - task.taskInfo().launchTime()), task.taskMetrics().executorCpuTime());
    stats.count(executorId, counts, now);
    Attempt attempt = new Attempt(task.stageId(), task.stageAttemptId());
    if (running.computeIfPresent(attempt, (same, sums) -> sums.plus(counts, now)) == null) {
      handOn(recent.getOrDefault(attempt, nothingIn(attempt, -1, "", 0)).plus(counts, now));
    }
  }

  @Override
  public void onStageCompleted(SparkListenerStageCompleted event) {
    StageTraffic sums = running.remove(Attempt.of(event.stageInfo()));
    if (sums != null) {
      handOn(sums);
    }
  }

  @Override
  public void onApplicationEnd(SparkListenerApplicationEnd end) {
    List.copyOf(running.values()).forEach(this::handOn);
    running.clear();
  }

  private void handOn(StageTraffic sums) {
    // A query's time includes its other stages, such as the scan for a broadcast.
    if (sums.counts().hasShuffled() || (sums.query() >= 0 && sums.timeMillis() > 0)) {
      stats.list(sums);
      onStage.accept(sums);
    }
  }
}
