package io.rdmashuffle.transport;

import io.rdmashuffle.testing.Fabric;
import io.rdmashuffle.testing.MapOutputs;
import io.rdmashuffle.testing.Node;
import io.rdmashuffle.testing.TestDevice;
import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Tests that hold on Soft-RoCE, and on the simulated device under every profile. */
@Tag("contract")
@ParameterizedClass(name = "{0}")
@MethodSource("io.rdmashuffle.testing.TestDevice#profiles")
abstract class Contract {
  /** Deadlines are checked ten times in the shortest timeout, and so is what has gone idle. */
  static final String FAST_TICKS =
      TestDevice.isSimulated() ? "connectTimeout=2s" : "connectTimeout=10s";

  @Parameter String profile;
  Fabric fabric;
  MapOutputs outputs;

  @BeforeEach
  void openFabric() throws IOException {
    fabric = new Fabric(profile);
    outputs = fabric.outputs;
  }

  @AfterEach
  void closeFabric() throws IOException {
    fabric.close();
  }

  Node node(String... settings) {
    return fabric.node(
        Stream.concat(Stream.of(FAST_TICKS), Stream.of(settings)).toArray(String[]::new));
  }
}
