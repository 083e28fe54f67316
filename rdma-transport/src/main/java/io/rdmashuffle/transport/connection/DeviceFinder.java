package io.rdmashuffle.transport.connection;

import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.InterfaceFilter;
import io.rdmashuffle.transport.api.Key;
import io.rdmashuffle.transport.api.Settings;
import io.rdmashuffle.transport.api.UnavailableException;
import io.rdmashuffle.transport.verbs.CmChannel;
import io.rdmashuffle.transport.verbs.CmId;
import io.rdmashuffle.transport.verbs.Context;
import io.rdmashuffle.transport.verbs.VerbsException;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds an address of this host on which RDMA really works, by trying each. */
public final class DeviceFinder {
  private static final int PORT_ATTEMPTS = 128;

  private record Candidate(String interfaceName, InetAddress address) {}

  private final Settings settings;
  private final InetAddress preferred;
  private final int completions;
  private final Set<String> findings = new LinkedHashSet<>();

  private DeviceFinder(Settings settings, InetAddress preferred, int completions) {
    this.settings = settings;
    this.preferred = preferred;
    this.completions = completions;
  }

  public static Device open(Settings settings, InetAddress preferred, int completions)
      throws IOException {
    return new DeviceFinder(settings, preferred, completions).search();
  }

  private Device search() throws IOException {
    List<Candidate> candidates = candidates();
    for (int rank = 0; rank < Math.max(1, settings.interfaces().size()); rank++) {
      for (Candidate candidate : candidates) {
        Device device =
            tryOpen(
                candidate,
                settings.interfaces().isEmpty() ? null : settings.interfaces().get(rank));
        if (device != null) {
          return device;
        }
      }
    }
    String key = settings.nameOf(Key.INTERFACE);
    throw new UnavailableException(
        FallbackReason.NO_DEVICE,
        settings.interfaces().isEmpty()
            ? "no address is on a working RDMA device (%s). Give the RDMA interface an IP address; a container needs that interface too."
                .formatted(String.join("; ", findings))
            : "nothing in %s is on a working RDMA device (%s). Correct or unset that key."
                .formatted(key, String.join("; ", findings)));
  }

  /** The engine's own address first, then IPv4, and loopback last. */
  private List<Candidate> candidates() throws SocketException {
    return NetworkInterface.networkInterfaces()
        .flatMap(nic -> nic.inetAddresses().map(address -> new Candidate(nic.getName(), address)))
        .filter(candidate -> !candidate.address.isLinkLocalAddress())
        .sorted(
            Comparator.comparing((Candidate candidate) -> candidate.address.isLoopbackAddress())
                .thenComparing(candidate -> !candidate.address.equals(preferred))
                .thenComparing(candidate -> candidate.address instanceof Inet6Address)
                .thenComparing(Candidate::interfaceName))
        .toList();
  }

  private @Nullable Device tryOpen(Candidate candidate, @Nullable InterfaceFilter filter)
      throws UnavailableException {
    String subject = candidate.interfaceName;
    try (Resources opened = new Resources()) {
      CmChannel channel = opened.add(openChannel());
      CmId listener = opened.add(bind(channel, candidate.address));
      Context context = listener.context();
      if (context == null) {
        throw new IOException("no RDMA device");
      }
      subject += " on " + context.deviceName();
      if (filter != null
          && !filter.matches(candidate.interfaceName, context.deviceName(), candidate.address)) {
        findings.add(subject + ": not listed");
        return null;
      }
      // Without its scope, which would mean nothing on another host.
      Device device =
          new Device(
              channel,
              listener,
              context,
              InetAddress.getByAddress(candidate.address.getAddress()),
              completions);
      opened.handOver();
      return device;
    } catch (UnavailableException e) {
      throw e;
    } catch (IOException e) {
      findings.add(subject + ": " + e.getMessage());
      return null;
    }
  }

  private static CmChannel openChannel() throws UnavailableException {
    try {
      return new CmChannel();
    } catch (VerbsException e) {
      throw new UnavailableException(
          FallbackReason.NO_DEVICE,
          "there is no RDMA device (%s). If this host has a card, load rdma_ucm, install its provider (ibverbs-providers) and give the process /dev/infiniband."
              .formatted(e.getMessage()));
    }
  }

  private CmId bind(CmChannel channel, InetAddress address) throws VerbsException {
    int lastPort = settings.port() == 0 ? 0 : Math.min(65535, settings.port() + PORT_ATTEMPTS - 1);
    for (int port = settings.port(); ; port++) {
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
