package io.rdmashuffle.spark.compat;

import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.TaskContext;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.util.collection.ExternalSorter;
import scala.Option;

/** How this Spark's reader sorts. */
public final class StockSorter {
  private static final Constructor<?> CONSTRUCTOR =
      Members.startingWith(
          ExternalSorter.class.getConstructors(),
          ExternalSorter.class.getName(),
          TaskContext.class,
          Option.class,
          Option.class,
          Option.class,
          Serializer.class);

  private StockSorter() {}

  /** Spark 3.5 aggregates first, which merges equal keys even where the order ties unequal ones. */
  public static boolean aggregateToo() {
    return !SparkRelease.is3();
  }

  /** Spark 4.1 gave the constructor a sixth argument: an array of checksums. */
  @SuppressWarnings("unchecked")
  public static <K, C> ExternalSorter<K, Object, C> create(
      TaskContext task, Option<?> aggregator, ShuffleDependency<K, Object, C> dependency) {
    List<Object> arguments =
        new ArrayList<>(
            List.of(
                task,
                aggregator,
                Option.empty(),
                dependency.keyOrdering(),
                dependency.serializer()));
    if (CONSTRUCTOR.getParameterCount() > arguments.size()) {
      arguments.add(
          Array.newInstance(
              CONSTRUCTOR.getParameterTypes()[arguments.size()].getComponentType(), 0));
    }
    try {
      return (ExternalSorter<K, Object, C>) CONSTRUCTOR.newInstance(arguments.toArray());
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("can't make this Spark's ExternalSorter", e);
    }
  }
}
