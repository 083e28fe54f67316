package io.rdmashuffle.spark.compat;

import java.lang.reflect.Field;
import java.util.List;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.scheduler.StageInfo;

/** The sequences in the scheduler's events, whose type differs between Scala 2.12 and 2.13. */
public final class Stages {
  private static final Field STAGES = Members.field(SparkListenerJobStart.class, "stageInfos");
  private static final Field PARENTS = Members.field(StageInfo.class, "parentIds");

  private Stages() {}

  public static List<StageInfo> of(SparkListenerJobStart job) {
    return Sequences.listOf(Members.read(STAGES, job), StageInfo.class);
  }

  public static List<Integer> parentsOf(StageInfo stage) {
    return Sequences.listOf(Members.read(PARENTS, stage), Integer.class);
  }
}
