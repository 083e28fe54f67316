package io.rdmashuffle.spark.compat;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Optional;
import org.apache.commons.lang3.SerializationUtils;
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
  /** The executor's request for {@link #address}: this one byte. */
  public static final byte ASK_ADDRESS = 5;

  /** Its return type differs between Scala 2.12 and 2.13. */
  private static final Method ACCUMULATORS =
      Members.startingWith(TaskMetrics.class.getMethods(), "accumulators");

  /** Executors get a copy of Spark's plain class, which the driver's RPC threads can load. */
  private final CollectionAccumulator<byte[]> inbox =
      new CollectionAccumulator<>() {
        private static final long serialVersionUID = 1;

        // Keeps nothing: a listener finds each task's own copy.
        @Override
        public void merge(AccumulatorV2<byte[], java.util.List<byte[]>> fromTask) {}
      };

  /** On the driver. */
  public TaskMail() {
    // Unnamed, so that Spark neither shows nor logs it. Failed tasks count too.
    inbox.metadata_$eq(new AccumulatorMetadata(AccumulatorContext.newId(), Option.empty(), true));
    AccumulatorContext.register(inbox);
  }

  public byte[] address() {
    return SerializationUtils.serialize(inbox);
  }

  /** An executor's end. */
  public static final class Outbox {
    private static final Field IS_DRIVERS = Members.field(AccumulatorV2.class, "atDriverSide");

    private final AccumulatorMetadata inbox;

    /** Not on a task's thread, since an accumulator joins the task that deserializes it. */
    public Outbox(byte[] address) {
      inbox = SerializationUtils.<CollectionAccumulator<byte[]>>deserialize(address).metadata();
    }

    /** Makes the copy that deserializing would, which takes a short task several percent longer. */
    public void send(TaskContext task, byte[] letter) {
      CollectionAccumulator<byte[]> copy = new CollectionAccumulator<>();
      copy.metadata_$eq(inbox);
      Members.write(IS_DRIVERS, copy, false);
      copy.add(letter);
      task.registerAccumulator(copy);
    }
  }

  public Optional<byte[]> receive(TaskMetrics task) {
    for (Object each : Sequences.listOf(Members.call(ACCUMULATORS, task), Object.class)) {
      if (each instanceof CollectionAccumulator<?> mail
          && inbox.metadata().equals(mail.metadata())) {
        return mail.value().stream().map(byte[].class::cast).findFirst();
      }
    }
    return Optional.empty();
  }
}
