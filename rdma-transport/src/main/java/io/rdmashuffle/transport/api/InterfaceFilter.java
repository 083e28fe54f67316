package io.rdmashuffle.transport.api;

import java.math.BigInteger;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.stream.Stream;

/** One entry of the {@code interface} key. */
public sealed interface InterfaceFilter {
  boolean matches(String interfaceName, String deviceName, int port, InetAddress address);

  /** Throws IllegalArgumentException for a malformed address or CIDR. */
  static InterfaceFilter parse(String text) {
    if (text.contains("+")) {
      return new Equals(Stream.of(text.split("\\+", -1)).map(InterfaceFilter::parse).toList());
    }
    String[] parts = text.split("/", -1);
    boolean v4 = parts[0].matches("[0-9.]+");
    // One colon is an alias or a port, such as eth0:1 or mlx5_0:1.
    boolean v6 = parts[0].matches("[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*");
    if (parts.length == 1 && !v4 && !v6 && text.matches("[\\w.:@-]+")) {
      return new Name(text);
    }
    // Anything but a literal would be looked up in DNS.
    if (parts.length > 2
        || !(v6
            || parts[0].matches(
                "((25[0-5]|2[0-4]\\d|1?\\d?\\d)\\.){3}(25[0-5]|2[0-4]\\d|1?\\d?\\d)"))) {
      throw new IllegalArgumentException(text);
    }
    try {
      InetAddress network = InetAddress.getByName(v6 ? "[" + parts[0] + "]" : parts[0]);
      int bits = network.getAddress().length * Byte.SIZE;
      int prefixBits = parts.length == 2 ? Integer.parseInt(parts[1]) : bits;
      if (prefixBits < 0 || prefixBits > bits) {
        throw new IllegalArgumentException(text);
      }
      return new Subnet(network, prefixBits);
    } catch (UnknownHostException e) {
      throw new IllegalArgumentException(text, e);
    }
  }

  /** Cards that the admin says can all reach each other, whatever their subnets. */
  record Equals(List<InterfaceFilter> members) implements InterfaceFilter {
    @Override
    public boolean matches(String interfaceName, String deviceName, int port, InetAddress address) {
      return members.stream()
          .anyMatch(one -> one.matches(interfaceName, deviceName, port, address));
    }
  }

  /** A network interface, an RDMA device, or one of its ports. */
  record Name(String name) implements InterfaceFilter {
    @Override
    public boolean matches(String interfaceName, String deviceName, int port, InetAddress address) {
      return name.equals(interfaceName)
          || name.equals(deviceName)
          || name.equals(deviceName + ":" + port);
    }
  }

  /** A CIDR, or a single address. */
  record Subnet(InetAddress network, int prefixBits) implements InterfaceFilter {
    @Override
    public boolean matches(String interfaceName, String deviceName, int port, InetAddress address) {
      return contains(address);
    }

    public boolean contains(InetAddress address) {
      byte[] ours = network.getAddress();
      byte[] theirs = address.getAddress();
      return ours.length == theirs.length
          && new BigInteger(1, ours).xor(new BigInteger(1, theirs)).bitLength()
              <= ours.length * Byte.SIZE - prefixBits;
    }
  }
}
