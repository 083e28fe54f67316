package io.rdmashuffle.spark.messages;

import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.Status;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Everything that the driver and its executors send each other. Tasks' counts travel with their
 * results instead.
 */
public sealed interface Message extends Serializable {
  /** An executor is starting RDMA. The answer is a {@link Salt}. */
  record Join() implements Message {}

  /** The application's random part of its RDMA secret. */
  record Salt(byte[] bytes) implements Message {}

  /** An executor must seal frames, and Spark has no I/O key. The answer is a {@link Key}. */
  record AskKey() implements Message {}

  /** The application's key. Unlike the salt, it never goes to a shuffle service. */
  @SuppressWarnings("ArrayRecordComponent")
  record Key(byte[] bytes) implements Message {}

  /**
   * Where an executor listens, or why it does not. From then on it hears of {@link Finished}
   * shuffles.
   */
  record Publish(String executorId, Status status) implements Message {}

  /** Asks for the {@link Changes} to the list of executors since that version of it. */
  record AskChanges(long version) implements Message {}

  /**
   * What a reader must apply to its copy of the list of executors.
   *
   * @param listed the endpoint is null for an executor without RDMA
   * @param isWhole whether the listed are all there are
   */
  record Changes(
      long version, Map<String, @Nullable Endpoint> listed, boolean isWhole, List<String> departed)
      implements Message {}

  /**
   * An executor's state now. The answer is a {@link Pause}.
   *
   * @param hasCard whether its host has RDMA hardware, usable or not, or its settings expect some
   * @param gauges by their metrics' names
   * @param pinAdvice the settings under which it would have pinned all that was read
   */
  record Report(
      String executorId,
      String host,
      boolean hasCard,
      Status status,
      Map<String, Long> gauges,
      String pinAdvice)
      implements Message {}

  /** How long an executor must wait before its next report. */
  record Pause(long millis) implements Message {}

  /** A shuffle's readers have finished. If this is lost, the shuffle gives way once it is idle. */
  record Finished(int shuffleId) implements Message {}

  /** The answer to a message that needs none. */
  record Done() implements Message {}
}
