package io.rdmashuffle.transport.api;

import java.net.InetAddress;
import java.time.Duration;

/**
 * What the transport needs to know about the process that it runs in.
 *
 * @param address the one that the engine uses, tried first
 * @param memoryAllowanceBytes what derived sizes may take together, as far as the engine knows
 * @param taskSlots how many tasks fetch at once
 * @param lease how often a reader tells a server that it still uses a shuffle. After two leases
 *     without use the reader forgets the shuffle, and after three the server may evict it
 * @param idleConnectionBound idle connections are closed once there are more connections than this
 */
public record Host(
    InetAddress address,
    long memoryAllowanceBytes,
    int taskSlots,
    Duration lease,
    int idleConnectionBound) {
  public Host(InetAddress address, long memoryAllowanceBytes, int taskSlots) {
    this(address, memoryAllowanceBytes, taskSlots, Duration.ofSeconds(30), 512);
  }
}
