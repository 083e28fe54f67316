package io.rdmashuffle.transport.connection;

import java.net.InetAddress;

/**
 * An address of this host, and the port of an RDMA device that it is on.
 *
 * @param near whether this process may run on the card's NUMA node
 * @param links how many cables it stands for: more than one if it is a bond
 * @param mindsOwnArp whether the interface leaves the addresses of others for them to answer
 */
public record Port(
    String interfaceName,
    InetAddress address,
    int prefixBits,
    String device,
    int number,
    boolean active,
    boolean infiniband,
    int rateGbps,
    boolean near,
    int links,
    boolean mindsOwnArp) {

  /** A card gives a QP one cable of a bond, and READs on one QP end at about 300 Gb/s. */
  public int connectionsToFill() {
    return Math.max(links, rateGbps >= 400 ? 2 : 1);
  }

  String subject() {
    return interfaceName + " on " + device;
  }

  String description() {
    return "%s (%s, %d Gb/s)"
        .formatted(subject(), infiniband ? "InfiniBand" : "Ethernet", rateGbps);
  }

  boolean isSamePort(Port other) {
    return device.equals(other.device) && number == other.number;
  }
}
