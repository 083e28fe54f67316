package io.rdmashuffle.transport.api;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.Serializable;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * Where a transport listens.
 *
 * @param incarnation random for each start, so that a proof made for one is useless for the next
 */
public record Endpoint(InetAddress address, int port, long incarnation) implements Serializable {
  /** {@code addressLength:1 [address port:4 incarnation:8]} */
  public static byte[] encode(Optional<Endpoint> endpoint) {
    if (endpoint.isEmpty()) {
      return new byte[1];
    }
    byte[] address = endpoint.get().address.getAddress();
    return ByteBuffer.allocate(1 + address.length + Integer.BYTES + Long.BYTES)
        .put((byte) address.length)
        .put(address)
        .putInt(endpoint.get().port)
        .putLong(endpoint.get().incarnation)
        .array();
  }

  public static Optional<Endpoint> decode(DataInputStream in) throws IOException {
    byte[] address = new byte[in.readUnsignedByte()];
    in.readFully(address);
    return address.length == 0
        ? Optional.empty()
        : Optional.of(new Endpoint(InetAddress.getByAddress(address), in.readInt(), in.readLong()));
  }

  @Override
  public String toString() {
    String host = address.getHostAddress();
    return (address instanceof Inet6Address ? "[" + host + "]" : host) + ":" + port;
  }
}
