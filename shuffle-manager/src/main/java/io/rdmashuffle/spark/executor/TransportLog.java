package io.rdmashuffle.spark.executor;

import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Sizes;
import io.rdmashuffle.transport.api.Status;
import io.rdmashuffle.transport.api.TransportListener;
import io.rdmashuffle.transport.api.Version;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells an executor's log how its transport fares, and passes on each new status. */
final class TransportLog implements TransportListener {
  private static final Logger LOG = LoggerFactory.getLogger(TransportLog.class);
  private static final long FAULT_LOG_NANOS = Duration.ofMinutes(1).toNanos();

  private final String executorId;
  private final Consumer<Status> afterwards;
  private final Map<FallbackReason, Long> faultLoggedAt = new EnumMap<>(FallbackReason.class);

  /** Once RDMA has been up, this is true whatever /sys shows. */
  private final AtomicBoolean hasCard;

  TransportLog(String executorId, AtomicBoolean hasCard, Consumer<Status> afterwards) {
    this.hasCard = hasCard;
    this.executorId = executorId;
    this.afterwards = afterwards;
  }

  @Override
  public void onStatus(Status latest) {
    if (latest instanceof Status.Up up) {
      hasCard.set(true);
      LOG.info(
          "RDMA is on for executor {}: device {} at {}, {} of buffers, and up to {} of map output"
              + " pinned. {} This is RDMA Shuffle {}.",
          executorId,
          up.device(),
          up.endpoint(),
          Sizes.format(up.poolBytes()),
          Sizes.format(up.pinBudgetBytes()),
          up.remarks(),
          Version.NUMBER);
    } else if (latest instanceof Status.Down down && !hasCard.get()) {
      LOG.info(
          "Executor {} has no RDMA card, so it fetches over TCP, with the reason {}. This is RDMA"
              + " Shuffle {}.",
          executorId,
          down.reason().label(),
          Version.NUMBER);
    } else if (latest instanceof Status.Down down) {
      LOG.warn(
          "RDMA is off on executor {}, using TCP: {} This is RDMA Shuffle {}.",
          executorId,
          down.explanation(),
          Version.NUMBER);
    }
    afterwards.accept(latest);
  }

  @Override
  public void onFault(Endpoint peer, FallbackReason reason, String explanation) {
    long now = System.nanoTime();
    Long last = faultLoggedAt.get(reason);
    if (last == null || now - last > FAULT_LOG_NANOS) {
      faultLoggedAt.put(reason, now);
      LOG.warn(
          "RDMA to {} failed, using TCP until it works again: {}. The bytes are counted in"
              + " fallbackBytes.{}.",
          peer,
          explanation,
          reason.label());
    }
  }

  @Override
  public void onWarning(String message, @Nullable Throwable cause) {
    LOG.warn(message, cause);
  }
}
