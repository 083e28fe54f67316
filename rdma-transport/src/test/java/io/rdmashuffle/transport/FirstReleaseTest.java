package io.rdmashuffle.transport;

import static io.rdmashuffle.testing.MapOutputs.blocks;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.testing.Checkout;
import io.rdmashuffle.testing.Commands;
import io.rdmashuffle.testing.Fabric;
import io.rdmashuffle.testing.Node;
import io.rdmashuffle.testing.Transfer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A cluster upgrades node by node. This compiles the first release's transport from git's history.
 */
@Tag("released")
class FirstReleaseTest {
  private static String classPath;

  @BeforeAll
  static void compile(@TempDir Path folder) {
    String libraries =
        System.getProperty("java.class.path").replaceAll("[^:]*/target/[^:]*classes:", "");
    Commands.run(
        "bash",
        "-ec",
        """
        git -C "$0" archive 9ce1eed rdma-transport/src | tar -x -C "$1"
        cd "$1"/rdma-transport/src
        "$JAVA_HOME"/bin/javac -nowarn -d "$1" -cp "$2" -sourcepath main/java:test/java test/java/io/rdmashuffle/transport/PeerProcess.java
        """,
        Checkout.ROOT.toString(),
        folder.toString(),
        libraries);
    classPath = folder + ":" + libraries;
  }

  @ParameterizedTest
  @CsvSource({"mlx5, 32m", "mlx5, 0", "'mlx5,bond', 0", "iwarp, 32m", "iwarp, 0"})
  void eachFetchesFromTheOther(String profile, String budget) throws IOException {
    try (Fabric fabric = new Fabric(profile);
        PeerProcess old = new PeerProcess(classPath, fabric, "maxPinnedMemory=" + budget)) {
      fabric.outputs.write(0, 4, 3_000_000, 100);
      Node current = fabric.node("maxPinnedMemory=" + budget);

      for (Transfer transfer :
          Stream.generate(() -> current.fetch(old.endpoint, blocks(0, 4, 0, 2)))
              .limit(3)
              .toList()) {
        assertThat(transfer.overRdma().readBytes()).isEqualTo(budget.equals("0") ? 0 : 12_000_400);
      }
      old.startFetch(current.endpoint());
      assertThat(old.fetchFailures()).isEqualTo("{}");
    }
  }
}
