package io.rdmashuffle.transport.memory;

import static io.rdmashuffle.transport.api.KernelFiles.find;

import java.nio.file.Path;
import java.util.Optional;

/**
 * What the kernel lets this process have. {@link #NONE} means no limit.
 *
 * @param cgroupSpareBytes the cgroup's limit, less what its processes use and this JVM may yet take
 */
public record ProcessLimits(long memlockBytes, long cgroupSpareBytes) {
  public static ProcessLimits ofThisProcess() {
    return read(Path.of("/"), Runtime.getRuntime().maxMemory());
  }

  public static final long NONE = Long.MAX_VALUE;
  private static final int CAP_IPC_LOCK = 14;

  /** What Spark allows a JVM beside its heap, at the least. */
  private static final long JVM_GROWTH_BYTES = 384 << 20;

  /** {@code root} is where /proc and /sys are. A file that can't be read sets no limit. */
  public static ProcessLimits read(Path root, long maxHeapBytes) {
    long spare = cgroupUnusedBytes(root);
    // A heap that is resident already, as with AlwaysPreTouch, is part of what the cgroup uses.
    boolean heapIsResident =
        number(root.resolve("proc/self/status"), "^RssAnon:\\s+(\\d+)").orElse(0L) << 10
            > maxHeapBytes;
    long growth = heapIsResident ? Math.min(maxHeapBytes, JVM_GROWTH_BYTES) : maxHeapBytes;
    return new ProcessLimits(
        memlockBytes(root.resolve("proc/self")),
        spare == NONE ? NONE : Math.max(0, spare - growth));
  }

  private static long memlockBytes(Path self) {
    boolean capable =
        find(self.resolve("status"), "^CapEff:\\s+(\\w+)")
            .map(mask -> (Long.parseUnsignedLong(mask, 16) >> CAP_IPC_LOCK & 1) == 1)
            .orElse(false);
    // The capability lifts the limit only in the initial user namespace.
    if (capable && find(self.resolve("uid_map"), "^\\s*0\\s+0\\s+(4294967295)").isPresent()) {
      return NONE;
    }
    return number(self.resolve("limits"), "^Max locked memory\\s+(\\d+)").orElse(NONE);
  }

  private static long cgroupUnusedBytes(Path root) {
    Path membership = root.resolve("proc/self/cgroup");
    Path mount = root.resolve("sys/fs/cgroup");
    return Math.min(
        unusedBytes(mount, find(membership, "^0::/(.*)"), "memory.max", "anon"),
        unusedBytes(
            mount.resolve("memory"),
            find(membership, "^\\d+:[^:]*\\bmemory\\b[^:]*:/(.*)"),
            "memory.limit_in_bytes",
            "total_rss"));
  }

  /** Any ancestor may set the limit, and inside a container only the top one is visible. */
  private static long unusedBytes(
      Path mount, Optional<String> ours, String limitFile, String usedField) {
    long least = NONE;
    for (Path group = ours.map(mount::resolve).orElse(null);
        group != null && group.startsWith(mount);
        group = group.getParent()) {
      // Version 1 writes "no limit" as a number of 19 digits.
      Optional<Long> limit = number(group.resolve(limitFile), "^(\\d{1,18})$");
      if (limit.isPresent()) {
        least =
            Math.min(
                least,
                limit.get()
                    - number(group.resolve("memory.stat"), "^" + usedField + " (\\d+)").orElse(0L));
      }
    }
    return least;
  }

  private static Optional<Long> number(Path file, String pattern) {
    return find(file, pattern).map(digits -> digits.length() > 18 ? NONE : Long.parseLong(digits));
  }
}
