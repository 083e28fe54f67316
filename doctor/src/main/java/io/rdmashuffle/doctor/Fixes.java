package io.rdmashuffle.doctor;

import io.rdmashuffle.transport.verbs.NativeAccess;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** What to change, for each way of running executors. */
final class Fixes {
  static final Map<String, String> JAVA =
      anywhere(
          "Use Java 21 or later, or give Java 17 these options: "
              + NativeAccess.JAVA_17_OPTIONS
              + ". The doctor takes them before -jar, and executors in"
              + " spark.executor.defaultJavaOptions.");
  static final Map<String, String> PACKAGES =
      byPlatform(
          "Install libibverbs1, librdmacm1 and ibverbs-providers (Red Hat: libibverbs and"
              + " librdmacm).",
          "Install those packages on every NodeManager host.",
          "Install those packages in the image; the host's are not visible.",
          "Install those packages in the image; the node's are not visible.");
  static final Map<String, String> DEVICE_NODES =
      byPlatform(
          "Run modprobe rdma_ucm, keep rdma-core's udev rules (mode 0666), and don't set"
              + " PrivateDevices= on the unit.",
          "As for systemd, on the NodeManager's unit. With its Docker runtime, allow"
              + " /dev/infiniband in container-executor.cfg.",
          "Pass --device /dev/infiniband.",
          "Request the resource of an RDMA device plugin in the executors' pod template.");
  static final Map<String, String> ADDRESS =
      byPlatform(
          "Give the RDMA interface an IP address (on InfiniBand, load ib_ipoib), and check"
              + " spark.shuffle.rdma.interface.",
          "As for systemd, on every NodeManager host.",
          "Use --network host, or a macvlan network on the RDMA interface. A bridge can't carry"
              + " RDMA.",
          "Use hostNetwork, or add a macvlan, IPoIB or SR-IOV interface to the pod. An overlay"
              + " can't carry RDMA.");
  static final Map<String, String> MEMLOCK =
      byPlatform(
          "Set LimitMEMLOCK=infinity on the worker's unit. Services ignore limits.conf.",
          "Set LimitMEMLOCK=infinity on the NodeManager's unit; containers inherit it.",
          "Pass --ulimit memlock=-1.",
          "Set LimitMEMLOCK=infinity on the container runtime's unit. IPC_LOCK does nothing for a"
              + " pod that isn't root.");

  private Fixes() {}

  static Map<String, String> anywhere(String fix) {
    return Map.of("anywhere", fix);
  }

  private static Map<String, String> byPlatform(
      String systemd, String yarn, String docker, String kubernetes) {
    Map<String, String> fixes = new LinkedHashMap<>();
    fixes.put("systemd", systemd);
    fixes.put("YARN", yarn);
    fixes.put("Docker", docker);
    fixes.put("Kubernetes", kubernetes);
    return Collections.unmodifiableMap(fixes);
  }
}
