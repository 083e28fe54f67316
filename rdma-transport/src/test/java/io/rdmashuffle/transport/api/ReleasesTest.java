package io.rdmashuffle.transport.api;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReleasesTest {
  private final Releases releases = new Releases("Spark", List.of("3.5", "4.1"));

  @ParameterizedTest
  @ValueSource(strings = {"3.5.0", "3.5.1-amzn-0", "3.5.4.7.3.1.0-197", "4.1.0-SNAPSHOT", "4.1"})
  void aLineTakesInItsPatchesAndVendorsBuilds(String version) {
    assertThat(releases.objectionTo(version)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"3.4.4", "4.10.0", "13.5.0", "<unknown>"})
  void anyOtherVersionIsNamed(String version) {
    assertThat(releases.objectionTo(version))
        .contains("Spark " + version + " is not supported. Use one of these: 3.5, 4.1.");
  }
}
