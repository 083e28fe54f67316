package io.rdmashuffle.transport.api;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What the transport needs to know about the process that it runs in.
 *
 * @param address the one that the engine uses, tried first
 * @param memoryAllowanceBytes what derived sizes may take together, as far as the engine knows
 * @param taskSlots how many tasks fetch at once
 * @param lease how often a reader tells a server that it still uses a shuffle. After two leases
 *     without use the reader forgets the shuffle, and after three the server may evict it
 * @param idleConnectionBound idle connections are closed once there are more connections than this
 * @param container set if the engine runs this process in one, and ends it for using too much
 *     memory
 */
public record Host(
    InetAddress address,
    long memoryAllowanceBytes,
    int taskSlots,
    Duration lease,
    int idleConnectionBound,
    @Nullable Container container) {
  /**
   * A YARN container or a pod. Mapped pages of files count against it, like pinned ones.
   *
   * @param roomBytes the most that we may pin and map together, whatever the settings ask for
   * @param key the engine's setting that makes more room
   */
  public record Container(long roomBytes, String key) {}

  public Host(InetAddress address, long memoryAllowanceBytes, int taskSlots) {
    this(address, memoryAllowanceBytes, taskSlots, Duration.ofSeconds(30), 512, null);
  }

  public Host in(Container limits) {
    return new Host(address, memoryAllowanceBytes, taskSlots, lease, idleConnectionBound, limits);
  }

  /** A shuffle service. What it pins, the host's containers can't reclaim, so it takes little. */
  public static Host ofService() {
    return new Host(ownAddress(), totalMemoryBytes() / 16, 8);
  }

  public static long totalMemoryBytes() {
    return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
  }

  /** Where this host's name leads. It is only a preference, so it never fails. */
  public static InetAddress ownAddress() {
    try {
      return InetAddress.getLocalHost();
    } catch (UnknownHostException e) {
      return InetAddress.getLoopbackAddress();
    }
  }

  /** After this long without use, no reader still holds a shuffle's locations. */
  public Duration idleTime() {
    // Duration.multipliedBy would set up BigDecimal, which is slow in a new JVM.
    return Duration.ofNanos(3 * lease.toNanos());
  }
}
