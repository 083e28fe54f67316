package io.rdmashuffle.transport.api;

import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Keys that Mellanox's SparkRDMA had under the same prefix, and that admins may still have set. */
final class SparkRdmaKeys {
  private static final Map<String, Key> REPLACED =
      Map.of(
          "maxBufferAllocationSize",
          Key.BUFFER_POOL_SIZE,
          "preAllocateBuffers",
          Key.BUFFER_POOL_SIZE,
          "executorPort",
          Key.PORT,
          "device.num",
          Key.INTERFACE,
          "rdmaCmEventTimeout",
          Key.CONNECT_TIMEOUT,
          "resolvePathTimeout",
          Key.CONNECT_TIMEOUT,
          "partitionLocationFetchTimeout",
          Key.READ_TIMEOUT);
  private static final Set<String> UNNEEDED =
      Set.of(
          "recvWrSize",
          "swFlowControl",
          "cpuList",
          "shuffleWriteBlockSize",
          "shuffleReadBlockSize",
          "collectShuffleReaderStats",
          "fetchTimeBucketSizeInMs",
          "fetchTimeNumBuckets",
          "collectOdpStats",
          "driverPort",
          "teardownListenTimeout",
          "maxConnectionAttempts");

  private SparkRdmaKeys() {}

  static Optional<String> advice(String prefix, String suffix) {
    String ignoring = "Ignoring " + prefix + suffix + ", a key of SparkRDMA: ";
    if (suffix.equals("maxBytesInFlight")) {
      return Optional.of(ignoring + "use spark.reducer.maxSizeInFlight.");
    }
    if (UNNEEDED.contains(suffix)) {
      return Optional.of(ignoring + "none is needed in its place.");
    }
    return Optional.ofNullable(REPLACED.get(suffix))
        .map(key -> ignoring + "use " + prefix + key.suffix() + ".");
  }
}
