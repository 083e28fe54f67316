package io.rdmashuffle.spark.driver;

import io.rdmashuffle.spark.compat.Stages;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntConsumer;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerJobEnd;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.scheduler.SparkListenerStageCompleted;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.apache.spark.scheduler.StageInfo;

/** Follows which shuffles the running stages read, and reports each as its last reader ends. */
final class FinishedShuffles extends SparkListener {
  private final IntConsumer onFinished;

  /** For each running job: the shuffle that each of its map stages writes. */
  private final Map<Integer, Map<Integer, Integer>> writersByJob = new HashMap<>();

  private final Map<Integer, Set<Integer>> shufflesByRunningStage = new HashMap<>();

  FinishedShuffles(IntConsumer onFinished) {
    this.onFinished = onFinished;
  }

  @Override
  public void onJobStart(SparkListenerJobStart job) {
    Map<Integer, Integer> writers = new HashMap<>();
    for (StageInfo stage : Stages.of(job)) {
      if (stage.shuffleDepId().isDefined()) {
        writers.put(stage.stageId(), (Integer) stage.shuffleDepId().get());
      }
    }
    writersByJob.put(job.jobId(), writers);
  }

  @Override
  public void onJobEnd(SparkListenerJobEnd job) {
    writersByJob.remove(job.jobId());
  }

  @Override
  public void onStageSubmitted(SparkListenerStageSubmitted stage) {
    List<Integer> parents = Stages.parentsOf(stage.stageInfo());
    Set<Integer> shuffles = new HashSet<>();
    for (Map<Integer, Integer> writers : writersByJob.values()) {
      parents.stream().filter(writers::containsKey).map(writers::get).forEach(shuffles::add);
    }
    shufflesByRunningStage.put(stage.stageInfo().stageId(), shuffles);
  }

  @Override
  public void onStageCompleted(SparkListenerStageCompleted stage) {
    Set<Integer> finished = shufflesByRunningStage.remove(stage.stageInfo().stageId());
    if (finished != null) {
      shufflesByRunningStage.values().forEach(finished::removeAll);
      finished.forEach(onFinished::accept);
    }
  }
}
