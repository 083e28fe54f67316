package io.rdmashuffle.transport.api;

import static io.rdmashuffle.transport.api.KernelFiles.list;
import static io.rdmashuffle.transport.api.KernelFiles.read;

import java.nio.file.Path;

/** Whether a host has RDMA hardware, usable or not. Without any, TCP is no cause for a warning. */
public final class Cards {
  /** PCI's classes for InfiniBand, and Mellanox's id: all of its network cards can do RDMA. */
  private static final String RDMA_CARD = "0x(0207|0c06).*|0x02\\w+ 0x15b3";

  private Cards() {}

  /** Whether this host has one, or the settings name one. */
  public static boolean areExpected(Settings settings) {
    return !settings.interfaces().isEmpty() || arePresent(Path.of("/"));
  }

  /** Such a card counts even if its driver is not loaded. {@code root} is where /sys is. */
  public static boolean arePresent(Path root) {
    return !list(root.resolve("sys/class/infiniband")).isEmpty()
        || list(root.resolve("sys/bus/pci/devices")).stream()
            .anyMatch(
                device ->
                    (read(device.resolve("class")) + " " + read(device.resolve("vendor")))
                        .matches(RDMA_CARD));
  }
}
