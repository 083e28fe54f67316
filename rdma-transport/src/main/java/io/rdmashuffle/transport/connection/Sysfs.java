package io.rdmashuffle.transport.connection;

import static io.rdmashuffle.transport.api.KernelFiles.find;
import static io.rdmashuffle.transport.api.KernelFiles.list;

import java.math.BigInteger;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What only /sys and /proc say of a host's cards. A file that is missing, as in a container, says
 * nothing.
 */
record Sysfs(Path root) {
  /** Whether this process may run on a core of the card's NUMA node. */
  boolean isNear(String device) {
    Optional<BigInteger> ours = cores("proc/self/status", "^Cpus_allowed:\\s+");
    Optional<BigInteger> its = cores("sys/class/infiniband/" + device + "/device/local_cpus", "^");
    return ours.isEmpty() || its.isEmpty() || ours.get().and(its.get()).signum() != 0;
  }

  /** The cables of a bond, which may be under a VLAN. From a container only its name shows. */
  int links(String interfaceName, String device) {
    Path nic = root.resolve("sys/class/net/" + interfaceName);
    return Stream.concat(
            Stream.of(nic),
            list(nic).stream().filter(entry -> entry.getFileName().toString().startsWith("lower_")))
        .flatMap(folder -> find(folder.resolve("bonding/slaves"), "^(\\S.*)").stream())
        .map(slaves -> slaves.strip().split(" ", -1).length)
        .findFirst()
        .orElse(device.contains("bond") ? 2 : 1);
  }

  /** By default Linux answers ARP for any of its addresses on any interface of the subnet. */
  boolean mindsOwnArp(String interfaceName) {
    int mode =
        Stream.of("all", interfaceName)
            .flatMap(
                name ->
                    find(root.resolve("proc/sys/net/ipv4/conf/" + name + "/arp_ignore"), "^(\\d)")
                        .stream())
            .mapToInt(Integer::parseInt)
            .max()
            .orElse(0);
    return mode == 1 || mode == 2;
  }

  /** Why RDMA is off, if the host's only devices are Amazon's. */
  Optional<String> explainEfa() {
    List<Path> devices = list(root.resolve("sys/class/infiniband"));
    boolean onlyEfa =
        !devices.isEmpty()
            && devices.stream()
                .allMatch(
                    device -> find(device.resolve("device/uevent"), "^DRIVER=(efa)$").isPresent());
    return onlyEfa
        ? Optional.of(
            devices.get(0).getFileName()
                + " is an AWS Elastic Fabric Adapter, which has no reliable connections and no RDMA"
                + " connection manager. No setting can change that.")
        : Optional.empty();
  }

  private Optional<BigInteger> cores(String file, String prefix) {
    return find(root.resolve(file), prefix + "([0-9a-f][0-9a-f,]*)$")
        .map(mask -> new BigInteger(mask.replace(",", ""), 16));
  }
}
