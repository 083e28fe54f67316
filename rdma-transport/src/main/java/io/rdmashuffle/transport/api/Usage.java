package io.rdmashuffle.transport.api;

/**
 * What a transport holds right now.
 *
 * @param pinnedBytes exposed files and offset tables
 * @param shortfallBytes the most pin budget that it has lacked when readers came
 * @param buffersInUse slabs of the pool that a transfer or a consumer holds
 * @param connections in both directions
 */
public record Usage(long pinnedBytes, long shortfallBytes, int buffersInUse, int connections) {
  public static final Usage NONE = new Usage(0, 0, 0, 0);
}
