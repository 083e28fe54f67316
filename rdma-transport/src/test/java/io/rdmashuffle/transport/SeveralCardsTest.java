package io.rdmashuffle.transport;

import static io.rdmashuffle.testing.Fabric.eventually;
import static io.rdmashuffle.testing.MapOutputs.blocks;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.testing.Commands;
import io.rdmashuffle.testing.Fabric;
import io.rdmashuffle.testing.Node;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Gives the guest a second device. */
@Tag("soft-roce")
class SeveralCardsTest {
  private static final AtomicInteger CARDS = new AtomicInteger();

  /**
   * Names both an interface and its device. Soft-RoCE keeps a device while this JVM has it open.
   */
  private final String card = "extra" + CARDS.incrementAndGet();

  private void shell(String script) {
    assertThat(System.getenv("RDMA_TEST_DEVICE")).isEqualTo("soft-roce");
    Commands.run("sh", "-ec", script, card);
  }

  private void addCard(String type, String address) {
    shell(
        """
        ip link add $0 up mtu 9000 type %s
        ip link set $0-end up 2>/dev/null || true
        ip address add %s/24 dev $0
        rdma link add $0 type rxe netdev $0
        """
            .formatted(type, address));
  }

  @AfterEach
  void unplugCard() {
    shell("ip address flush dev $0; ip link set $0 down");
  }

  /** The kernel rates a dummy interface at 2.5 Gb/s, and a veth at 10. */
  @Test
  void theFasterCardWins() throws IOException {
    addCard("veth peer $0-end", "203.0.113.1");
    try (Fabric fabric = new Fabric("default")) {
      assertThat(fabric.node().up().choice())
          .matches(
              "extra. on extra. .Ethernet, 10 Gb/s. was chosen over roce0 on rxe0 .* because it is"
                  + " faster");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"ip link set $0 down", "rdma link delete $0 >/dev/null 2>&1 &"})
  void processesSpreadOverEqualCardsAndLeaveOneThatIsLost(String loss) throws IOException {
    addCard("dummy", "192.0.2.101");
    shell("echo 2 >/proc/sys/net/ipv4/conf/all/arp_ignore");
    try (Fabric fabric = new Fabric("default")) {
      fabric.outputs.write(0, 2, 100_000);
      List<Node> nodes = Stream.generate(() -> fabric.node("connectTimeout=10s")).limit(4).toList();
      assertThat(nodes).map(node -> node.up().device()).containsExactly(card, "rxe0", card, "rxe0");
      nodes.get(0).fetch(nodes.get(2), blocks(0, 2, 0, 1)).overRdma();

      shell(loss);

      eventually(() -> assertThat(nodes).map(node -> node.up().device()).containsOnly("rxe0"));
      nodes.get(0).fetch(nodes.get(2), blocks(0, 2, 0, 1)).overRdma();
      nodes.get(1).fetch(nodes.get(2), blocks(0, 2, 0, 1)).overRdma();
    }
  }
}
