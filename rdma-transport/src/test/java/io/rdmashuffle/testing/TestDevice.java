package io.rdmashuffle.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The device that {@code bin/with-device} or {@code bin/test --card} gave us, seen from outside the
 * transport.
 */
public final class TestDevice {
  private static final String NAME = System.getenv().getOrDefault("RDMA_TEST_DEVICE", "none");

  private static final String CALLS_NOT_IN_A_SHUFFLE =
      "(ibv_(get_device_list|open_device|query_gid|query_qp|reg_mr|advise_mr)|rdma_reject)";

  /** On a host's own device, the address that the tests keep to. Else empty. */
  public static final String CARD_ADDRESS = System.getenv().getOrDefault("RDMA_TEST_ADDRESS", "");

  private TestDevice() {}

  public static boolean isPresent() {
    return !NAME.equals("none");
  }

  public static boolean isSimulated() {
    return NAME.equals("simulated");
  }

  /** Whether a server that binds every interface reaches nothing real. */
  public static boolean isInPrivateNetwork() {
    return NAME.equals("soft-roce") || System.getenv("RDMA_PRIVATE_NETWORK") != null;
  }

  /**
   * Those that RDMA_TEST_PROFILES names, all of the simulated device's, or one for a real device.
   */
  public static List<String> profiles() {
    String chosen = System.getenv().getOrDefault("RDMA_TEST_PROFILES", "");
    if (!chosen.isEmpty()) {
      return List.of(chosen.split(" "));
    }
    return isSimulated()
        ? List.of(
            "default",
            "mlx5",
            "iwarp",
            "no-srq",
            "mlx4",
            "mlx5,bond",
            "mana",
            "erdma",
            "low-limits",
            "old-kernel",
            "memlock=8m",
            "many-devices")
        : List.of(NAME);
  }

  /** Runs the simulated device's control tool. */
  public static String control(String... arguments) {
    return Commands.run(
        Stream.concat(Stream.of("rdma-sim"), Stream.of(arguments)).toArray(String[]::new));
  }

  /** Zeroes the simulated device's counters, and fails if that drops a violation. */
  public static void reset() {
    try {
      status();
    } finally {
      control("reset");
    }
  }

  /** Every fault that a shuffle can meet and notice. Only its readers notice a damaged block. */
  public static List<String> faults() {
    return control("faults")
        .lines()
        .filter(fault -> !fault.matches("corrupt.*|call=" + CALLS_NOT_IN_A_SHUFFLE))
        .toList();
  }

  /** A destroy that fails for good must leak, so that kind fails only once. */
  public static String limited(String fault) {
    return fault + (fault.matches(".*(destroy|dereg|dealloc).*") ? ",count=1" : ",count=2");
  }

  /** The simulated device's counters, for one process or for all. */
  public static Map<String, Long> status(long... pid) {
    String status = pid.length == 0 ? control("status") : control("status", Long.toString(pid[0]));
    assertThat(status).doesNotContain("violation=");
    return status
        .lines()
        .map(line -> line.split("=", 2))
        .collect(Collectors.toMap(pair -> pair[0], pair -> Long.valueOf(pair[1])));
  }

  /** One line for each kind of thing that this process holds on the device. */
  public static List<String> heldResources() {
    long pid = ProcessHandle.current().pid();
    if (isSimulated()) {
      Map<String, Long> status = status(pid);
      return Stream.of("pds", "mrs", "cqs", "qps", "srqs", "ids", "channels", "pinned")
          .filter(kind -> status.get(kind) != 0)
          .map(kind -> kind + "=" + status.get(kind))
          .toList();
    }
    return Commands.run(
            "sh", "-ec", "for kind in pd mr cq qp cm_id; do rdma resource show $kind; done")
        .lines()
        .filter(line -> line.contains(" pid ") && !isAnotherProcesses(line))
        .toList();
  }

  /** The kernel names the thread that made a resource, and ours may be gone. */
  private static boolean isAnotherProcesses(String resource) {
    String thread = resource.replaceAll(".* pid (\\d+).*", "$1");
    return Files.exists(Path.of("/proc", thread))
        && !Files.exists(Path.of("/proc/self/task", thread));
  }

  /** What the device or the kernel says that a process has pinned. */
  public static long pinnedBytes(long pid) {
    return isSimulated() ? status(pid).get("pinned") : Processes.status(pid, "VmPin") << 10;
  }
}
