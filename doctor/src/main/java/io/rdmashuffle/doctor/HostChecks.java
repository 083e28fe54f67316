package io.rdmashuffle.doctor;

import io.rdmashuffle.transport.api.Cards;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.KernelFiles;
import io.rdmashuffle.transport.api.Sizes;
import io.rdmashuffle.transport.api.Status;
import io.rdmashuffle.transport.memory.ProcessLimits;
import java.io.File;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Explains the transport's own verdict, from what /dev, /etc, /proc and /sys say. */
final class HostChecks {
  /** RoCE's largest packet, 4096 bytes, with its headers. */
  private static final int FULL_ROCE_MTU = 4200;

  private static final long AMPLE_MEMLOCK_BYTES = 1 << 30;

  static final Finding NO_CARD =
      Finding.failure(
          "card",
          "there is no RDMA card, so blocks will use TCP. The plugin's writer and reader, its"
              + " encryption and its reading of disks need none",
          Fixes.anywhere(
              "None is needed: jobs gain without a card. If there should be one, --json lists all"
                  + " that RDMA lacks."));

  /** The checks that say nothing more of a host without a card. */
  static final Set<String> OF_CARDS =
      Set.of("java", "libraries", "providers", "devices", "ports", "address", "memlock");

  private final Path root;
  private final Status status;

  HostChecks(Path root, Status status) {
    this.root = root;
    this.status = status;
  }

  List<Finding> run() {
    List<Finding> findings = new ArrayList<>(List.of(java()));
    if (!isDown(FallbackReason.JAVA_VERSION)) {
      findings.add(
          verdictOn(
              FallbackReason.NO_LIBRARY,
              "libraries",
              "libibverbs and librdmacm load",
              Fixes.PACKAGES));
    }
    // A device that works needs no excuse for being found another way.
    Stream.of(providers(), deviceNodes(), ports())
        .filter(finding -> finding.level() == Finding.Level.OK || status instanceof Status.Down)
        .forEach(findings::add);
    if (status instanceof Status.Up up) {
      findings.add(
          Finding.ok(
              "address",
              up.endpoint().address().getHostAddress()
                  + " on "
                  + up.device()
                  + ". "
                  + up.choice()));
      link(up).ifPresent(findings::add);
    } else if (status instanceof Status.Down down
        && (isDown(FallbackReason.NO_DEVICE) || isDown(FallbackReason.LOCAL_ERROR))) {
      findings.add(Finding.failure("address", down.explanation(), Fixes.ADDRESS));
    }
    findings.add(memlock());
    if (status instanceof Status.Down && !Cards.arePresent(root)) {
      findings.add(NO_CARD);
    }
    return findings;
  }

  private Finding java() {
    return verdictOn(
        FallbackReason.JAVA_VERSION, "java", "Java " + Runtime.version().feature(), Fixes.JAVA);
  }

  private Finding providers() {
    List<String> names =
        list("etc/libibverbs.d").stream()
            .map(file -> file.getName().replace(".driver", ""))
            .toList();
    return names.isEmpty()
        ? Finding.failure("providers", "/etc/libibverbs.d lists none", Fixes.PACKAGES)
        : Finding.ok("providers", String.join(" ", names));
  }

  private Finding deviceNodes() {
    List<File> nodes =
        list("dev/infiniband").stream()
            .filter(node -> node.getName().matches("rdma_cm|uverbs\\d+"))
            .toList();
    List<File> usable = nodes.stream().filter(node -> node.canRead() && node.canWrite()).toList();
    for (String kind : List.of("rdma_cm", "uverbs")) {
      Predicate<File> ofKind = node -> node.getName().startsWith(kind);
      if (usable.stream().noneMatch(ofKind)) {
        String trouble =
            nodes.stream().anyMatch(ofKind) ? "this user can't read and write " : "there is no ";
        return Finding.failure(
            "devices", trouble + "/dev/infiniband/" + kind + "*", Fixes.DEVICE_NODES);
      }
    }
    return Finding.ok(
        "devices", usable.stream().map(File::getName).collect(Collectors.joining(" ")));
  }

  private Finding ports() {
    List<String> states =
        list("sys/class/infiniband").stream()
            .flatMap(
                device ->
                    list(device + "/ports").stream()
                        .map(
                            port ->
                                device.getName()
                                    + "/"
                                    + port.getName()
                                    + " "
                                    + read(port + "/state").replaceFirst("\\d+: ", "")))
            .toList();
    if (states.isEmpty()) {
      return Finding.failure(
          "ports",
          "the kernel has no RDMA device",
          Fixes.anywhere(
              "Load the card's RDMA driver on the host, such as mlx5_ib, irdma or bnxt_re."));
    }
    return states.stream().anyMatch(state -> state.endsWith(" ACTIVE"))
        ? Finding.ok("ports", String.join(", ", states))
        : Finding.failure(
            "ports",
            String.join(", ", states),
            Fixes.anywhere(
                "Bring the interface up and check its cable. On InfiniBand, INIT means that no"
                    + " subnet manager runs."));
  }

  private Optional<Finding> link(Status.Up up) {
    NetworkInterface nic;
    int mtu;
    try {
      nic = NetworkInterface.getByInetAddress(up.endpoint().address());
      if (nic == null) {
        return Optional.empty();
      }
      mtu = nic.getMTU();
    } catch (SocketException e) {
      return Optional.empty();
    }
    Set<String> versions = new TreeSet<>();
    for (File port : list("sys/class/infiniband/" + up.device() + "/ports")) {
      list(port + "/gid_attrs/ndevs").stream()
          .filter(entry -> read(entry.toString()).equals(nic.getName()))
          .forEach(
              entry ->
                  versions.add(
                      read(port + "/gid_attrs/types/" + entry.getName()).replace("IB/", "")));
    }
    String detail =
        nic.getName()
            + ", MTU "
            + mtu
            + versions.stream().map(version -> ", " + version).collect(Collectors.joining());
    if (!versions.isEmpty() && !versions.contains("RoCE v2")) {
      return Optional.of(
          Finding.warning(
              "link",
              detail,
              Fixes.anywhere(
                  "RoCE v1 does not cross routers: keep all executors in one subnet, or enable"
                      + " v2.")));
    }
    if (!versions.isEmpty() && mtu < FULL_ROCE_MTU) {
      return Optional.of(
          Finding.warning(
              "link",
              detail,
              Fixes.anywhere(
                  "For full-size packets, set an MTU of "
                      + FULL_ROCE_MTU
                      + " or more on every host and switch.")));
    }
    return Optional.of(Finding.ok("link", detail));
  }

  private Finding memlock() {
    long limit = ProcessLimits.read(root, 0).memlockBytes();
    String detail =
        limit == ProcessLimits.NONE
            ? "unlimited, or lifted by CAP_IPC_LOCK"
            : Sizes.format(limit) + ", and no CAP_IPC_LOCK in effect";
    if (!isDown(FallbackReason.MEMLOCK) && limit < AMPLE_MEMLOCK_BYTES) {
      return Finding.warning(
          "memlock",
          detail + ": most map output would be pushed, which costs the mapper CPU",
          Fixes.MEMLOCK);
    }
    return verdictOn(FallbackReason.MEMLOCK, "memlock", detail, Fixes.MEMLOCK);
  }

  private Finding verdictOn(
      FallbackReason reason, String check, String ifFine, Map<String, String> fixes) {
    return status instanceof Status.Down down && down.reason() == reason
        ? Finding.failure(check, down.explanation(), fixes)
        : Finding.ok(check, ifFine);
  }

  private boolean isDown(FallbackReason reason) {
    return status instanceof Status.Down down && down.reason() == reason;
  }

  private List<File> list(String folder) {
    return KernelFiles.list(root.resolve(folder)).stream().map(Path::toFile).toList();
  }

  private String read(String file) {
    return KernelFiles.read(root.resolve(file));
  }
}
