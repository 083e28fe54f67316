package io.rdmashuffle.transport;

import static io.rdmashuffle.testing.Fabric.eventually;
import static io.rdmashuffle.testing.MapOutputs.blocks;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.testing.Fabric;
import io.rdmashuffle.testing.Node;
import io.rdmashuffle.testing.TestDevice;
import io.rdmashuffle.testing.Transfer;
import io.rdmashuffle.transport.api.Status;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/**
 * Two nodes that fetch from each other, by READ and by push, under some faults. The faults are set
 * twice: before the nodes start, and again once they are warm.
 */
record FaultSchedule(String profile, List<String> faults) {
  private static final String[] IMPATIENT = {
    "connectTimeout=150ms",
    "readTimeout=150ms",
    "ackTimeout=4ms",
    "maxPinnedMemory=256k",
    "bufferPoolSize=2m"
  };
  private static final int MAPS = 8;
  private static final int PARTITIONS = 3;

  /** A profile and up to three faults, which the seed alone decides. */
  static FaultSchedule random(long seed, List<String> allFaults) {
    SplittableRandom random = new SplittableRandom(seed);
    List<String> profiles = TestDevice.profiles();
    return new FaultSchedule(
        profiles.get(random.nextInt(profiles.size())),
        random.ints(random.nextInt(1, 4), 0, allFaults.size()).boxed().toList().stream()
            .map(allFaults::get)
            .map(
                fault ->
                    TestDevice.limited(fault)
                        + (random.nextBoolean()
                            ? ",skip=" + random.nextInt(8)
                            : ",rate=0.3,seed=" + random.nextInt(1000)))
            .toList());
  }

  /**
   * Fails on a wrong byte, a hang, a leak, or RDMA not coming back. Returns how many faults fired.
   */
  long run() throws IOException {
    try (Fabric fabric = new Fabric(profile)) {
      fabric.outputs.write(0, MAPS, 300, 20_000, 40_000);
      inject();
      List<Node> nodes = List.of(fabric.node(IMPATIENT), fabric.node(IMPATIENT));
      for (int pass = 0; pass < 2; pass++) {
        for (int round = 0; round < 3; round++) {
          exchange(nodes).forEach(Transfer::failures);
        }
        TestDevice.control("heal");
        eventually(
            () ->
                assertThat(exchange(nodes).stream().map(Transfer::failures).toList())
                    .hasSize(2 * PARTITIONS)
                    .allMatch(Map::isEmpty));
        inject();
      }
      // Stopping is a time for faults too.
      nodes.forEach(Node::close);
      TestDevice.control("heal");
    }
    return TestDevice.status().get("faults_fired");
  }

  private void inject() {
    TestDevice.control(Stream.concat(Stream.of("fault"), faults.stream()).toArray(String[]::new));
  }

  private static List<Transfer> exchange(List<Node> nodes) {
    List<Transfer> transfers = new ArrayList<>();
    for (int i = 0; i < 2; i++) {
      if (nodes.get(i).transport.status() instanceof Status.Up server) {
        for (int partition = 0; partition < PARTITIONS; partition++) {
          transfers.add(
              nodes.get(1 - i).fetch(server.endpoint(), blocks(0, MAPS, partition, partition + 1)));
        }
      }
    }
    return transfers;
  }
}
