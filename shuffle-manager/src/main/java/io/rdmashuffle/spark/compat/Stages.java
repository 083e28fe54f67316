package io.rdmashuffle.spark.compat;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.scheduler.StageInfo;

/** The sequences in the scheduler's events, whose type differs between Scala 2.12 and 2.13. */
public final class Stages {
  private static final Field STAGES = Members.field(SparkListenerJobStart.class, "stageInfos");
  private static final Field PARENTS = Members.field(StageInfo.class, "parentIds");

  private Stages() {}

  public static List<StageInfo> of(SparkListenerJobStart job) {
    return listOf(Members.read(STAGES, job), StageInfo.class);
  }

  public static List<Integer> parentsOf(StageInfo stage) {
    return listOf(Members.read(PARENTS, stage), Integer.class);
  }

  private static <T> List<T> listOf(Object sequence, Class<T> type) {
    List<T> list = new ArrayList<>();
    for (scala.collection.Iterator<?> all = ((scala.collection.Iterable<?>) sequence).iterator();
        all.hasNext(); ) {
      list.add(type.cast(all.next()));
    }
    return list;
  }
}
