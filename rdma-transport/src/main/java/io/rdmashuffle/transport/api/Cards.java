package io.rdmashuffle.transport.api;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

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
                    (read(device, "class") + " " + read(device, "vendor")).matches(RDMA_CARD));
  }

  private static List<File> list(Path folder) {
    File[] entries = folder.toFile().listFiles();
    return entries == null ? List.of() : List.of(entries);
  }

  private static String read(File device, String attribute) {
    try {
      return Files.readString(device.toPath().resolve(attribute)).strip();
    } catch (IOException e) {
      return "";
    }
  }
}
