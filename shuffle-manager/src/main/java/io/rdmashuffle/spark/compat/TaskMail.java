package io.rdmashuffle.spark.compat;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Optional;
import org.apache.spark.TaskContext;
import org.apache.spark.executor.TaskMetrics;
import org.apache.spark.util.AccumulatorContext;
import org.apache.spark.util.AccumulatorMetadata;
import org.apache.spark.util.AccumulatorV2;
import org.apache.spark.util.CollectionAccumulator;
import scala.Option;

/**
 * Carries a few bytes from a task to the driver's listeners, inside the task's result. So they cost
 * no message, and arrive exactly if Spark's own metrics of that task do.
 */
public final class TaskMail {
  /**
   * Spark numbers its accumulators from 0 up, so this id is free, and no executor has to ask for
   * it. It is unnamed, so that Spark neither shows nor logs it. Failed tasks count too.
   */
  private static final AccumulatorMetadata ADDRESS =
      new AccumulatorMetadata(-0x52444d53L, Option.empty(), true);

  /** Its return type differs between Scala 2.12 and 2.13. */
  private static final Method ACCUMULATORS =
      Members.startingWith(TaskMetrics.class.getMethods(), "accumulators");

  private static final Field IS_DRIVERS = Members.field(AccumulatorV2.class, "atDriverSide");

  /** The scheduler wants an original for each accumulator of a task, and holds it only weakly. */
  private static final CollectionAccumulator<byte[]> INBOX =
      new CollectionAccumulator<>() {
        private static final long serialVersionUID = 1;

        // Keeps nothing: a listener finds each task's own copy.
        @Override
        public void merge(AccumulatorV2<byte[], java.util.List<byte[]>> fromTask) {}
      };

  private TaskMail() {}

  /** On the driver, before any task ends. */
  public static void openInbox() {
    INBOX.metadata_$eq(ADDRESS);
    AccumulatorContext.remove(ADDRESS.id());
    AccumulatorContext.register(INBOX);
  }

  /** In Spark's plain class, which the driver's RPC threads can load. */
  public static void send(TaskContext task, byte[] letter) {
    CollectionAccumulator<byte[]> copy = new CollectionAccumulator<>();
    copy.metadata_$eq(ADDRESS);
    Members.write(IS_DRIVERS, copy, false);
    copy.add(letter);
    task.registerAccumulator(copy);
  }

  public static Optional<byte[]> receive(TaskMetrics task) {
    for (Object each : Sequences.listOf(Members.call(ACCUMULATORS, task), Object.class)) {
      if (each instanceof CollectionAccumulator<?> mail && ADDRESS.equals(mail.metadata())) {
        return mail.value().stream().map(byte[].class::cast).findFirst();
      }
    }
    return Optional.empty();
  }
}
