package io.rdmashuffle.transport.api;

/**
 * Blocks of one shuffle on one peer. Block i is partitions starts[i] to ends[i], exclusive, of
 * mapIds[i].
 */
public record BlockRequest(int shuffleId, long[] mapIds, int[] starts, int[] ends) {
  public int size() {
    return mapIds.length;
  }
}
