package io.rdmashuffle.spark.compat;

import java.lang.reflect.Field;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.util.AccumulatorV2;
import org.jspecify.annotations.Nullable;

/**
 * What SQL's row serializer knows, and offers no way to ask for.
 *
 * @param dataSize the task's copy of the metric from which adaptive plans take a stage's size
 */
public record SqlRows(int fieldCount, @Nullable AccumulatorV2<Long, Long> dataSize) {
  private record Fields(Field fieldCount, Field dataSize) {}

  private static final @Nullable Fields FIELDS = findFields();

  /**
   * Null if Spark SQL is absent or not as we know it: then only the serializer handles its rows.
   */
  private static @Nullable Fields findFields() {
    try {
      Class<?> type = Class.forName("org.apache.spark.sql.execution.UnsafeRowSerializer");
      Fields fields =
          new Fields(type.getDeclaredField("numFields"), type.getDeclaredField("dataSize"));
      fields.fieldCount.setAccessible(true);
      fields.dataSize.setAccessible(true);
      return fields;
    } catch (ReflectiveOperationException e) {
      return null;
    }
  }

  /** Null for any other serializer, even a subclass, and where rows must be aligned in memory. */
  @SuppressWarnings("unchecked")
  public static @Nullable SqlRows of(Serializer serializer) {
    if (FIELDS == null
        || !serializer.getClass().equals(FIELDS.dataSize.getDeclaringClass())
        || !Platform.unaligned()) {
      return null;
    }
    try {
      return new SqlRows(
          FIELDS.fieldCount.getInt(serializer),
          (AccumulatorV2<Long, Long>) FIELDS.dataSize.get(serializer));
    } catch (IllegalAccessException e) {
      throw new LinkageError("can't read this Spark's UnsafeRowSerializer", e);
    }
  }
}
