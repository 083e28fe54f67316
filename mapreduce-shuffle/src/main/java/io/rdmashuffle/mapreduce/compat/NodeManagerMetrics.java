package io.rdmashuffle.mapreduce.compat;

import java.lang.reflect.Field;
import org.apache.hadoop.mapred.ShuffleHandler;
import org.apache.hadoop.metrics2.lib.MutableCounterInt;
import org.apache.hadoop.metrics2.lib.MutableCounterLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Two counters of Hadoop's ShuffleMetrics, which are package-private. */
public final class NodeManagerMetrics {
  private record Fields(Field metrics, Field outputBytes, Field outputsOk) {}

  private static final @Nullable Fields FIELDS = findFields();

  private NodeManagerMetrics() {}

  public static void add(ShuffleHandler handler, long bytes, int outputs) {
    if (FIELDS == null) {
      return;
    }
    try {
      Object metrics = FIELDS.metrics.get(handler);
      ((MutableCounterLong) FIELDS.outputBytes.get(metrics)).incr(bytes);
      ((MutableCounterInt) FIELDS.outputsOk.get(metrics)).incr(outputs);
    } catch (IllegalAccessException e) {
      throw new LinkageError("can't read this Hadoop's ShuffleMetrics", e);
    }
  }

  /** Null, with a warning, if this Hadoop keeps them elsewhere. */
  private static @Nullable Fields findFields() {
    try {
      Field metrics = ShuffleHandler.class.getDeclaredField("metrics");
      Field outputBytes = metrics.getType().getDeclaredField("shuffleOutputBytes");
      Field outputsOk = metrics.getType().getDeclaredField("shuffleOutputsOK");
      Field.setAccessible(new Field[] {metrics, outputBytes, outputsOk}, true);
      return new Fields(metrics, outputBytes, outputsOk);
    } catch (NoSuchFieldException e) {
      LoggerFactory.getLogger(NodeManagerMetrics.class)
          .warn(
              "ShuffleMetrics will leave out what RDMA serves: this Hadoop's differ from 3.5's.",
              e);
      return null;
    }
  }
}
