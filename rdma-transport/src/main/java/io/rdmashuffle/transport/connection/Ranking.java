package io.rdmashuffle.transport.connection;

import io.rdmashuffle.transport.api.InterfaceFilter;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Decides among a host's ports. Every host must land on the same network, so what differs from
 * process to process, such as the NUMA node, decides only among ports that share one.
 */
final class Ranking {
  private record Rule(String reason, Comparator<Port> order) {}

  private final List<Port> all;
  private final List<InterfaceFilter> listed;
  private final List<Rule> rules;
  private final List<Port> ranked;
  private final List<Port> peers = new ArrayList<>();

  /**
   * As good as the first, but a peer that asked for either address could be given the other card.
   */
  private final List<Port> confusable = new ArrayList<>();

  /** One of the ports must be active. {@code preferred} is the engine's own address. */
  Ranking(List<Port> ports, InetAddress preferred, List<InterfaceFilter> listed) {
    this.all = ports;
    this.listed = listed;
    rules =
        List.of(
            new Rule(
                "it is listed first", Comparator.comparingInt(port -> placeInList(port, listed))),
            new Rule(
                "it is not loopback",
                Comparator.comparing(port -> port.address().isLoopbackAddress())),
            new Rule("it is InfiniBand", Comparator.comparing(port -> !port.infiniband())),
            new Rule("it is faster", Comparator.comparingInt(port -> -port.rateGbps())),
            new Rule(
                "it has the engine's address",
                Comparator.comparing(port -> !port.address().equals(preferred))),
            new Rule(
                "it has IPv4",
                Comparator.comparing(port -> port.address() instanceof Inet6Address)),
            new Rule("its name comes first", Comparator.comparing(Port::interfaceName)));
    Comparator<Port> order =
        rules.stream().map(Rule::order).reduce(Comparator::thenComparing).orElseThrow();
    ranked = ports.stream().filter(Port::active).sorted(order).toList();
    Port first = ranked.get(0);
    for (Port port : ranked) {
      if (sharesNetwork(first, port)
          && placeInList(port, listed) == placeInList(first, listed)
          && port.infiniband() == first.infiniband()
          && port.rateGbps() == first.rateGbps()
          && peers.stream().noneMatch(port::isSamePort)) {
        boolean isSafe =
            peers.stream()
                .noneMatch(
                    peer ->
                        sharesSubnet(peer, port) && !(peer.mindsOwnArp() && port.mindsOwnArp()));
        (isSafe ? peers : confusable).add(port);
      }
    }
  }

  /** Which entry of the {@code interface} key names the port: 0 if it is unset, -1 if none does. */
  static int placeInList(Port port, List<InterfaceFilter> listed) {
    return IntStream.range(0, listed.size())
        .filter(
            i ->
                listed
                    .get(i)
                    .matches(port.interfaceName(), port.device(), port.number(), port.address()))
        .findFirst()
        .orElse(listed.isEmpty() ? 0 : -1);
  }

  /** The ports that are as good as any. Processes spread over them. */
  List<Port> best() {
    return peers.stream().anyMatch(Port::near) ? peers.stream().filter(Port::near).toList() : peers;
  }

  Choice choose(Port chosen) {
    String explanation =
        ranked.stream()
            .filter(port -> !port.isSamePort(chosen))
            .findFirst()
            .map(
                rival ->
                    "%s was chosen over %s because %s"
                        .formatted(
                            chosen.description(), rival.description(), reason(chosen, rival)))
            .orElse(chosen.description() + " is the only choice");
    boolean hasSpare =
        all.stream()
            .anyMatch(
                port ->
                    !port.isSamePort(chosen)
                        && (sharesNetwork(chosen, port)
                            || placeInList(port, listed) != placeInList(chosen, listed)));
    return new Choice(chosen, explanation, hasSpare);
  }

  private String reason(Port chosen, Port rival) {
    if (confusable.contains(rival)) {
      return "taking turns on cards in one subnet needs the sysctl net.ipv4.conf.all.arp_ignore=2";
    }
    if (peers.contains(rival)) {
      return best().contains(rival)
          ? "this host's processes take turns on them"
          : "it is on this process's NUMA node";
    }
    return rules.stream()
        .filter(rule -> rule.order.compare(chosen, rival) < 0)
        .map(Rule::reason)
        .findFirst()
        .orElse("it was found first");
  }

  private boolean sharesNetwork(Port one, Port other) {
    int place = placeInList(one, listed);
    return sharesSubnet(one, other)
        || (!listed.isEmpty()
            && listed.get(place) instanceof InterfaceFilter.Equals
            && place == placeInList(other, listed));
  }

  private static boolean sharesSubnet(Port one, Port other) {
    return new InterfaceFilter.Subnet(one.address(), one.prefixBits()).contains(other.address());
  }
}
