package io.rdmashuffle.spark.read;

import java.util.SplittableRandom;

/**
 * Neighbouring reducers that visit the servers in one order, so that they come to each while its
 * extents are cached. Each convoy's order is random, which spreads the convoys over all servers.
 */
public record Convoy(int shuffleId, int firstPartition) {
  /** What a convoy reads of each map output: a few extents. */
  private static final long SPAN_BYTES = 1 << 20;

  /**
   * A convoy's reducers for each server that it has a request at. An executor runs about so many
   * tasks, so a wider convoy would leave other servers idle.
   */
  private static final int REDUCERS_PER_SERVER = 4;

  /**
   * The convoy that a reducer belongs to.
   *
   * @param partitions how many the reducer reads, from {@code firstPartition} on
   * @param blockBytes its mean share of one map output
   * @param requestsInFlight how many it has at once
   */
  public static Convoy of(
      int shuffleId, int firstPartition, int partitions, long blockBytes, long requestsInFlight) {
    long reducers =
        Math.min(SPAN_BYTES / Math.max(1, blockBytes), REDUCERS_PER_SERVER * requestsInFlight);
    // Neighbours' estimates differ a little, but mostly round to the same power of two.
    long width = Long.highestOneBit(Math.max(1, reducers) * partitions);
    return new Convoy(shuffleId, (int) (firstPartition / width * width));
  }

  /** The lower, the sooner it sends that server's first request, its second, and so on. */
  public long turnOf(String server, int request) {
    return mix(
        mix((long) shuffleId << 32 | firstPartition) + ((long) server.hashCode() << 32) + request);
  }

  private static long mix(long seed) {
    return new SplittableRandom(seed).nextLong();
  }
}
