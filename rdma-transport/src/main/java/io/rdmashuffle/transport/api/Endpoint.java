package io.rdmashuffle.transport.api;

import java.net.Inet6Address;
import java.net.InetAddress;

/**
 * Where a transport listens.
 *
 * @param incarnation random for each start, so that a proof made for one is useless for the next
 */
public record Endpoint(InetAddress address, int port, long incarnation) {
  @Override
  public String toString() {
    String host = address.getHostAddress();
    return (address instanceof Inet6Address ? "[" + host + "]" : host) + ":" + port;
  }
}
