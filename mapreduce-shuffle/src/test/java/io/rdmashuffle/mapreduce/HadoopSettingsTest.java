package io.rdmashuffle.mapreduce;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmashuffle.transport.api.RdmaPolicy;
import io.rdmashuffle.transport.api.Settings;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.helpers.NOPLogger;

class HadoopSettingsTest {
  private final Configuration conf = new Configuration(false);

  private Optional<RdmaPolicy> read(String key, String value) {
    conf.set(HadoopSettings.PREFIX + key, value);
    return HadoopSettings.read(conf, NOPLogger.NOP_LOGGER);
  }

  @Test
  void sizesAndTimesFollowHadoopsRules() {
    read("maxPinnedMemory", " 4G\n");
    read("readTimeout", "2m");
    Settings settings = read("connectTimeout", "20").orElseThrow().settings();
    assertThat(settings.maxPinnedBytes()).hasValue(4L << 30);
    assertThat(settings.readTimeout()).isEqualTo(Duration.ofMinutes(2));
    assertThat(settings.connectTimeout()).isEqualTo(Duration.ofSeconds(20));
    assertThat(settings.minRnrTimer()).isEqualTo(Duration.ofNanos(640_000));
  }

  @Test
  void variablesSpacesLetterCaseAndHexFollowHadoopsRules() {
    conf.set("site.pool", "8M");
    read("bufferPoolSize", "\n  ${site.pool}\n");
    read("mode", " Required ");
    read("useOdp", "TRUE\n");
    read("readTimeout", " 1500MS ");
    read("interface", "\n  ib0,\n  ib1\n");
    RdmaPolicy read = read("typeOfService", " 0x68\n").orElseThrow();
    assertThat(read.required()).isTrue();
    assertThat(read.settings().bufferPoolBytes()).hasValue(8 << 20);
    assertThat(read.settings().useOdp()).isTrue();
    assertThat(read.settings().readTimeout()).isEqualTo(Duration.ofMillis(1500));
    assertThat(read.settings().interfaces()).hasSize(2);
    assertThat(read.settings().typeOfService()).hasValue(104);
  }

  @ParameterizedTest
  @ValueSource(strings = {"mapreduce.shuffle.rdma.anything", "mapreduce.shuffle.ssl.enabled"})
  void onlyTheDefaultsMayGoUnread(String key) {
    assertThat(HadoopSettings.areDefaults(conf)).isTrue();
    conf.set(key, "true");
    assertThat(HadoopSettings.areDefaults(conf)).isFalse();
  }

  @Test
  void aNodeManagerAlsoReadsMapredSite(@TempDir Path folder) throws IOException {
    Files.writeString(
        folder.resolve("mapred-site.xml"),
        """
        <configuration><property>
          <name>mapreduce.shuffle.rdma.ioThreads</name>
          <value>
            7
          </value>
        </property></configuration>\
        """);
    try (URLClassLoader site = new URLClassLoader(new URL[] {folder.toUri().toURL()})) {
      conf.setClassLoader(site);
      conf.set("mapreduce.shuffle.rdma.readDepth", "3");
      Settings settings =
          HadoopSettings.readForNodeManager(conf, NOPLogger.NOP_LOGGER).orElseThrow().settings();
      assertThat(settings.ioThreads()).isEqualTo(7);
      assertThat(settings.readDepth()).isEqualTo(3);
    }
  }

  @ParameterizedTest
  @CsvSource({"maxPinnedMemory,lots", "bufferPoolSize,g", "readTimeout,soon", "mode,on"})
  void aBadValueNamesTheKeyTheValueAndWhatIsAllowed(String key, String value) {
    assertThatThrownBy(() -> read(key, value))
        .hasMessageStartingWith("mapreduce.shuffle.rdma.%s is '%s', but must be", key, value);
  }

  @Test
  void anSslShuffleStaysOnHttpsWhateverThePolicy() {
    assertThat(read("encryptionPolicy", "plaintext")).isPresent();
    conf.set("mapreduce.shuffle.ssl.enabled", "\n True ");
    assertThat(read("encryptionPolicy", "plaintext")).isEmpty();
    assertThatThrownBy(() -> read("mode", "required"))
        .hasMessageContaining("mapreduce.shuffle.ssl.enabled");
  }
}
