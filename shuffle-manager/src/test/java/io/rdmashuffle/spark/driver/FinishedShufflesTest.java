package io.rdmashuffle.spark.driver;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.scheduler.SparkListenerStageCompleted;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.apache.spark.scheduler.StageInfo;
import org.junit.jupiter.api.Test;
import scala.Option;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

class FinishedShufflesTest {
  private final List<Integer> finished = new ArrayList<>();
  private final FinishedShuffles readers = new FinishedShuffles(finished::add);

  private static <T> Seq<T> seq(List<T> items) {
    return CollectionConverters.asScala(items).toSeq();
  }

  private static StageInfo stage(int id, Integer writes, Object... parents) {
    return new StageInfo(
        id,
        0,
        "",
        1,
        null,
        seq(List.of(parents)),
        "",
        null,
        null,
        Option.apply(writes),
        0,
        false,
        0);
  }

  private void run(int jobId, StageInfo reader, StageInfo... writers) {
    readers.onJobStart(new SparkListenerJobStart(jobId, 0, seq(List.of(writers)), null));
    readers.onStageSubmitted(new SparkListenerStageSubmitted(reader, null));
  }

  @Test
  void aShuffleIsFinishedOnlyWhenNoRunningStageReadsIt() {
    StageInfo join = stage(2, null, 0, 1);
    run(0, join, stage(0, 10), stage(1, 11));
    // A later job has a stage of its own for a shuffle that is already written.
    StageInfo count = stage(4, null, 3);
    run(1, count, stage(3, 11));

    readers.onStageCompleted(new SparkListenerStageCompleted(join));
    assertThat(finished).containsExactly(10);
    readers.onStageCompleted(new SparkListenerStageCompleted(count));
    assertThat(finished).containsExactly(10, 11);
  }
}
