package io.rdmashuffle.transport.api;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The configuration keys, without the engine's prefix. */
public enum Key {
  MODE("mode", "auto"),
  WRITER("writer", "auto"),
  READER("reader", "auto"),
  INTERFACE("interface", null),
  PORT("port", "0"),
  RETRY_COUNT("retryCount", "6"),
  RNR_RETRY_COUNT("rnrRetryCount", "7"),
  ACK_TIMEOUT("ackTimeout", "1s"),
  MIN_RNR_TIMER("minRnrTimer", "640us"),
  TYPE_OF_SERVICE("typeOfService", null),
  SEND_QUEUE_DEPTH("sendQueueDepth", "128"),
  RECV_QUEUE_DEPTH("recvQueueDepth", "16384"),
  READ_DEPTH("readDepth", "16"),
  CONNECT_TIMEOUT("connectTimeout", "35s"),
  READ_TIMEOUT("readTimeout", "45s"),
  IO_THREADS("ioThreads", "16"),
  MAX_PINNED_MEMORY("maxPinnedMemory", null),
  BUFFER_POOL_SIZE("bufferPoolSize", null),
  USE_ODP("useOdp", "false"),
  RELAXED_ORDERING("relaxedOrdering", "true"),
  ENCRYPTION_POLICY("encryptionPolicy", "strict"),
  VERIFY_FRACTION("verifyFraction", "0");

  private final String suffix;
  private final @Nullable String defaultValue;

  Key(String suffix, @Nullable String defaultValue) {
    this.suffix = suffix;
    this.defaultValue = defaultValue;
  }

  public String suffix() {
    return suffix;
  }

  /** Null for a key that is found, derived or unset by default. */
  public @Nullable String defaultValue() {
    return defaultValue;
  }

  /** The key that a misspelt one most likely stands for. */
  static Key nearestTo(String suffix) {
    return Collections.min(
        List.of(values()), Comparator.comparingInt(key -> editDistance(key.suffix, suffix)));
  }

  private static int editDistance(String from, String to) {
    int[] previous = IntStream.rangeClosed(0, to.length()).toArray();
    for (int i = 0; i < from.length(); i++) {
      int[] row = new int[previous.length];
      row[0] = i + 1;
      for (int j = 0; j < to.length(); j++) {
        int replace = previous[j] + (from.regionMatches(true, i, to, j, 1) ? 0 : 1);
        row[j + 1] = Math.min(replace, Math.min(row[j], previous[j + 1]) + 1);
      }
      previous = row;
    }
    return previous[to.length()];
  }
}
