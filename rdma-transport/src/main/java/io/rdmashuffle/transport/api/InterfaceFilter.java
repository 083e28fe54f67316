package io.rdmashuffle.transport.api;

import java.math.BigInteger;
import java.net.InetAddress;
import java.net.UnknownHostException;

/** One entry of the {@code interface} key. */
public sealed interface InterfaceFilter {
  boolean matches(String interfaceName, String deviceName, InetAddress address);

  /** Throws IllegalArgumentException for a malformed address or CIDR. */
  static InterfaceFilter parse(String text) {
    String[] parts = text.split("/", -1);
    boolean v4 = parts[0].matches("[0-9.]+");
    // One colon is an alias, such as eth0:1.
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

  /** A network interface or an RDMA device. */
  record Name(String name) implements InterfaceFilter {
    @Override
    public boolean matches(String interfaceName, String deviceName, InetAddress address) {
      return name.equals(interfaceName) || name.equals(deviceName);
    }
  }

  /** A CIDR, or a single address. */
  record Subnet(InetAddress network, int prefixBits) implements InterfaceFilter {
    @Override
    public boolean matches(String interfaceName, String deviceName, InetAddress address) {
      byte[] ours = network.getAddress();
      byte[] theirs = address.getAddress();
      return ours.length == theirs.length
          && new BigInteger(1, ours).xor(new BigInteger(1, theirs)).bitLength()
              <= ours.length * Byte.SIZE - prefixBits;
    }
  }
}
