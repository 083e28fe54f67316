package io.rdmashuffle.transport.connection;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.transport.api.InterfaceFilter;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RankingTest {
  /**
   * Each port is "NAME ADDRESS GBPS", and any of "ib", "far", "down" and "arp", for Linux's
   * default. The engine has 10.0.0.1.
   */
  @ParameterizedTest(name = "{3}")
  @CsvSource(
      delimiter = '|',
      value = {
        "mgmt 10.0.0.1 25, fast 10.1.0.1 100       |         | fast    | it is faster            |"
            + " false",
        "eth 10.0.0.1 200, ib0 10.1.0.1 100 ib     |         | ib0     | it is InfiniBand        |"
            + " false",
        "a 10.1.0.1 100, b 10.0.0.1 100            |         | b       | has the engine's address |"
            + " false",
        "a 10.1.0.1 100 far, b 10.1.0.2 100        |         | b       | this process's NUMA node |"
            + " true",
        "a 10.1.0.1 100 far, b 10.2.0.1 100        |         | a       | its name comes first    |"
            + " false",
        "a 10.1.0.1 100, b 10.1.0.2 100            |         | a b     | take turns              |"
            + " true",
        "a 10.1.0.1 100, b 10.2.0.1 100            | a+b     | a b     | take turns              |"
            + " true",
        "a 10.1.0.1 100, b 10.1.0.2 100 arp | | a | arp_ignore=2 | true",
        "a 10.1.0.1 100 arp, b 10.2.0.1 100 arp | a+b | a b | take turns | true",
        "a 10.1.0.1 100, b 10.2.0.1 25              | b,a     | b       | it is listed first      |"
            + " true",
        "a 10.1.0.1 100 down, b 10.1.0.2 25        |         | b       | is the only choice      |"
            + " true"
      })
  void everyHostLandsOnTheSameNetworkAndSaysWhy(
      String described, String key, String best, String reason, boolean hasSpare)
      throws IOException {
    List<Port> ports = new ArrayList<>();
    for (String port : described.split(", ", -1)) {
      List<String> words = List.of(port.split(" "));
      ports.add(
          new Port(
              words.get(0),
              InetAddress.getAllByName(words.get(1))[0],
              24,
              "dev_" + words.get(0),
              1,
              !words.contains("down"),
              words.contains("ib"),
              Integer.parseInt(words.get(2)),
              !words.contains("far"),
              1,
              !words.contains("arp")));
    }
    List<InterfaceFilter> listed =
        key == null ? List.of() : Stream.of(key.split(",")).map(InterfaceFilter::parse).toList();

    Ranking ranking = new Ranking(ports, InetAddress.getAllByName("10.0.0.1")[0], listed);

    assertThat(ranking.best()).map(Port::interfaceName).containsExactly(best.split(" "));
    Choice choice = ranking.choose(ranking.best().get(0));
    assertThat(choice.explanation())
        .endsWith(reason.equals("take turns") ? "take turns on them" : reason);
    assertThat(choice.hasSpare()).isEqualTo(hasSpare);
  }

  @Test
  void sysfsTellsNumaNodesBondsAndEfa(@TempDir Path root) throws IOException {
    Sysfs sysfs = new Sysfs(root);
    assertThat(sysfs.isNear("unknown")).isTrue();
    assertThat(sysfs.explainEfa()).isEmpty();

    write(root, "sys/class/infiniband/rdmap0s6/device/uevent", "DRIVER=efa\nPCI_CLASS=20000\n");
    assertThat(sysfs.explainEfa().orElseThrow())
        .startsWith("rdmap0s6 is an AWS Elastic Fabric Adapter");

    write(
        root, "proc/self/status", "Cpus_allowed:\t000000ff,00000000\nCpus_allowed_list:\t32-39\n");
    write(root, "sys/class/infiniband/mlx5_0/device/local_cpus", "00000000,ffffffff\n");
    write(root, "sys/class/infiniband/mlx5_1/device/local_cpus", "ffffffff,00000000\n");
    assertThat(List.of(sysfs.isNear("mlx5_0"), sysfs.isNear("mlx5_1")))
        .containsExactly(false, true);
    assertThat(sysfs.explainEfa()).isEmpty();

    write(root, "proc/sys/net/ipv4/conf/all/arp_ignore", "0\n");
    write(root, "proc/sys/net/ipv4/conf/p0/arp_ignore", "2\n");
    assertThat(List.of(sysfs.mindsOwnArp("p0"), sysfs.mindsOwnArp("p1")))
        .containsExactly(true, false);

    write(root, "sys/class/net/bond0.7/lower_bond0/bonding/slaves", "p0 p1 p2 p3\n");
    assertThat(
            List.of(
                sysfs.links("bond0.7", "mlx5_0"),
                sysfs.links("net1", "mlx5_bond_0"),
                sysfs.links("p0", "mlx5_0")))
        .containsExactly(4, 2, 1);
  }

  private static void write(Path root, String file, String text) throws IOException {
    Files.createDirectories(root.resolve(file).getParent());
    Files.writeString(root.resolve(file), text);
  }
}
