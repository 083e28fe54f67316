package io.rdmashuffle.transport.api;

import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * The value of each {@link Key}, already checked.
 *
 * @param prefix what the engine puts before each key, for messages
 */
public record Settings(
    String prefix,
    Implementation writer,
    Implementation reader,
    List<InterfaceFilter> interfaces,
    int port,
    int retryCount,
    int rnrRetryCount,
    Duration ackTimeout,
    Duration minRnrTimer,
    OptionalInt typeOfService,
    int sendQueueDepth,
    int recvQueueDepth,
    int readDepth,
    Duration connectTimeout,
    Duration readTimeout,
    int ioThreads,
    OptionalLong maxPinnedBytes,
    OptionalLong bufferPoolBytes,
    boolean useOdp,
    boolean relaxedOrdering,
    EncryptionPolicy encryptionPolicy,
    double verifyFraction) {

  public static final long MIN_POOL_BYTES = 1 << 20;

  /** Whether RDMA is tried, demanded or left alone. */
  public enum Mode {
    AUTO,
    REQUIRED,
    OFF
  }

  /** Whose shuffle writer or reader a task uses: ours where it applies, or always the engine's. */
  public enum Implementation {
    AUTO,
    STOCK
  }

  /** What to do when the engine encrypts its own wire, which RDMA would bypass. */
  public enum EncryptionPolicy {
    STRICT,
    ENCRYPTED_FILES,
    PLAINTEXT
  }

  /** For a process with no output of its own, which may have inherited a service's keys. */
  public Settings servingNothing() {
    return new Settings(
        prefix,
        writer,
        reader,
        interfaces,
        port,
        retryCount,
        rnrRetryCount,
        ackTimeout,
        minRnrTimer,
        typeOfService,
        sendQueueDepth,
        recvQueueDepth,
        readDepth,
        connectTimeout,
        readTimeout,
        ioThreads,
        OptionalLong.of(0),
        bufferPoolBytes,
        false,
        relaxedOrdering,
        encryptionPolicy,
        verifyFraction);
  }

  public String nameOf(Key key) {
    return prefix + key.suffix();
  }

  /** The n whose 4.096 µs × 2^n is nearest to {@link #ackTimeout}. */
  public int ackTimeoutCode() {
    return nearestCode(ackTimeout, 31, n -> 4096L << n);
  }

  /**
   * The RNR code nearest to {@link #minRnrTimer}. Waits grow by half or a third; 0 stands for 32.
   */
  public int minRnrTimerCode() {
    return nearestCode(
            minRnrTimer, 32, n -> n == 1 ? 10_000 : (n % 2 == 0 ? 10_000L : 15_000L) << (n / 2))
        % 32;
  }

  private static int nearestCode(Duration wanted, int lastCode, IntFunction<Long> nanosOf) {
    return Collections.min(
        IntStream.rangeClosed(1, lastCode).boxed().toList(),
        Comparator.comparingLong(code -> Math.abs(nanosOf.apply(code) - wanted.toNanos())));
  }
}
