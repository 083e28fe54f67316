package io.rdmashuffle.transport.connection;

import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Key;
import io.rdmashuffle.transport.api.Resources;
import io.rdmashuffle.transport.api.Settings;
import io.rdmashuffle.transport.api.UnavailableException;
import io.rdmashuffle.transport.verbs.CmChannel;
import io.rdmashuffle.transport.verbs.CmId;
import io.rdmashuffle.transport.verbs.Context;
import io.rdmashuffle.transport.verbs.DeviceLimits;
import io.rdmashuffle.transport.verbs.VerbsException;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Opens the best port of this host on which RDMA really works, by trying each. */
public final class DeviceFinder {
  private static final int PORT_ATTEMPTS = 128;

  /** The first of the RDMA ports that processes bind only to be counted by each other. */
  private static final int FIRST_SEAT = 18_600;

  private static final int SEATS = 256;

  private final Settings settings;
  private final Sysfs sysfs = new Sysfs(Path.of("/"));
  private final Set<String> findings = new LinkedHashSet<>();

  private DeviceFinder(Settings settings) {
    this.settings = settings;
  }

  public static Device open(Settings settings, InetAddress preferred, int completions)
      throws IOException {
    return new DeviceFinder(settings).search(preferred, completions);
  }

  private Device search(InetAddress preferred, int completions) throws IOException {
    // The survey's ids stay until the end, or librdmacm would close each device and open it again.
    try (Resources survey = new Resources()) {
      List<Port> ports = survey(survey);
      while (ports.stream().anyMatch(Port::active)) {
        Ranking ranking = new Ranking(ports, preferred, settings.interfaces());
        Port tried = ranking.best().get(0);
        try (Resources opened = new Resources()) {
          CmChannel channel = opened.add(openChannel());
          CmId seat = null;
          int count = ranking.best().size();
          for (int turn = 0; count > 1 && seat == null && turn < SEATS * count; turn++) {
            tried = ranking.best().get(turn % count);
            seat = takeSeat(opened, channel, tried, turn / count);
          }
          CmId listener =
              opened.add(bind(channel, tried.address(), settings.port(), PORT_ATTEMPTS));
          Device device =
              new Device(
                  channel,
                  listener,
                  seat,
                  ranking.choose(tried),
                  settings.relaxedOrdering(),
                  completions);
          opened.handOver();
          return device;
        } catch (UnavailableException e) {
          throw e;
        } catch (IOException e) {
          findings.add(tried.subject() + ": " + e.getMessage());
          ports.remove(tried);
        }
      }
    }
    throw new UnavailableException(
        FallbackReason.NO_DEVICE, sysfs.explainEfa().orElseGet(this::explainNone));
  }

  private String explainNone() {
    return settings.interfaces().isEmpty()
        ? "no address is on a working RDMA device (%s). Give the RDMA interface an IP address; a container needs that interface too."
            .formatted(String.join("; ", findings))
        : "nothing in %s is on a working RDMA device (%s). Correct or unset that key."
            .formatted(settings.nameOf(Key.INTERFACE), String.join("; ", findings));
  }

  /** The ports that have an address of this host, and that the settings allow. */
  private List<Port> survey(Resources held) throws IOException {
    CmChannel channel = held.add(openChannel());
    List<Port> ports = new ArrayList<>();
    for (NetworkInterface nic : NetworkInterface.networkInterfaces().toList()) {
      for (InterfaceAddress address : nic.getInterfaceAddresses()) {
        try {
          if (!address.getAddress().isLinkLocalAddress()) {
            CmId id = held.add(bind(channel, address.getAddress(), 0, 1));
            consider(describe(nic.getName(), address, id), ports);
          }
        } catch (IOException e) {
          findings.add(nic.getName() + ": " + e.getMessage());
        }
      }
    }
    return ports;
  }

  private void consider(Port port, List<Port> ports) {
    if (Ranking.placeInList(port, settings.interfaces()) < 0) {
      findings.add(port.subject() + ": not listed");
      return;
    }
    if (!port.active()) {
      findings.add(port.subject() + ": its port is down");
    }
    ports.add(port);
  }

  private Port describe(String interfaceName, InterfaceAddress address, CmId id)
      throws IOException {
    Context context = id.context();
    if (context == null) {
      throw new IOException("no RDMA device");
    }
    DeviceLimits limits = context.limits(id.devicePort());
    String device = context.deviceName();
    return new Port(
        interfaceName,
        // Without its scope, which would mean nothing on another host.
        InetAddress.getByAddress(address.getAddress().getAddress()),
        address.getNetworkPrefixLength(),
        device,
        id.devicePort(),
        limits.portActive(),
        limits.infiniband(),
        limits.rateGbps(),
        sysfs.isNear(device),
        sysfs.links(interfaceName, device),
        address.getAddress() instanceof Inet6Address || sysfs.mindsOwnArp(interfaceName));
  }

  /**
   * Null if another process has it. Each takes the lowest free seat of any card, so they spread
   * evenly, and the kernel frees a seat however its holder ends.
   */
  private static @Nullable CmId takeSeat(Resources opened, CmChannel channel, Port port, int number)
      throws VerbsException {
    try {
      return opened.add(bind(channel, port.address(), FIRST_SEAT + number, 1));
    } catch (VerbsException e) {
      if (!e.isAddressInUse()) {
        throw e;
      }
      return null;
    }
  }

  private CmChannel openChannel() throws UnavailableException {
    try {
      return new CmChannel();
    } catch (VerbsException e) {
      throw new UnavailableException(
          FallbackReason.NO_DEVICE,
          sysfs
              .explainEfa()
              .orElse(
                  "there is no RDMA device (%s). If this host has a card, load rdma_ucm, install its provider (ibverbs-providers) and give the process /dev/infiniband."
                      .formatted(e.getMessage())));
    }
  }

  private static CmId bind(CmChannel channel, InetAddress address, int firstPort, int attempts)
      throws VerbsException {
    int lastPort = firstPort == 0 ? 0 : Math.min(65535, firstPort + attempts - 1);
    for (int port = firstPort; ; port++) {
      CmId id = channel.createId();
      try {
        id.bind(address, port);
        return id;
      } catch (VerbsException e) {
        id.close();
        if (!e.isAddressInUse() || port == lastPort) {
          throw e;
        }
      }
    }
  }
}
