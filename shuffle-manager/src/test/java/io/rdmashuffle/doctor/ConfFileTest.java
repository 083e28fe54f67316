package io.rdmashuffle.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.transport.api.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.LongSupplier;
import org.apache.spark.network.util.JavaUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfFileTest {
  private static final String MANAGER =
      "spark.shuffle.manager org.apache.spark.shuffle.rdma.RdmaShuffleManager\n";

  @TempDir Path folder;

  private ConfFile read(String text) throws IOException {
    return ConfFile.read(
        Optional.of(Files.writeString(folder.resolve("spark-defaults.conf"), text)));
  }

  @Test
  void aFileIsReadAsPeopleSaveIt() throws IOException {
    ConfFile conf =
        read(
            "# ours\r\n\r\n"
                + "  spark.shuffle.manager\t\torg.apache.spark.shuffle.rdma.RdmaShuffleManager "
                + "\t\r\n"
                + "spark.shuffle.rdma.maxPinnedMemory = 4G  \r\n"
                + "spark.shuffle.rdma.useOdp=TRUE\r\n"
                + "spark.local.dir:/a,\\\r\n"
                + "  /b");
    assertThat(conf.findings()).extracting(Finding::level).containsExactly(Finding.Level.OK);
    assertThat(conf.settings())
        .extracting(Settings::maxPinnedBytes, Settings::useOdp)
        .containsExactly(OptionalLong.of(4L << 30), true);
    assertThat(conf.localDir()).hasToString("/a");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "spark.shuffle.rdma.readDepth 16 # tuned | FAIL.*'16 # tuned', but must be",
        "spark.shuffle.rdma.retrycount 3 | WARN.*Did you mean spark.shuffle.rdma.retryCount",
        "spark.shuffle.rdma.maxBufferAllocationSize 10g | WARN.*SparkRDMA.*bufferPoolSize",
        "spark.shuffle.rdma.cpuList 0-3 | WARN.*SparkRDMA.*none is needed",
        "spark.shuffle.manager sort | FAIL.*manager is sort",
        "spark.ssl.rpc.enabled TRUE | FAIL.*encrypts",
        "\uFEFFspark.shuffle.rdma.port 1 | (?s)WARN.*Spark ignores.*byte-order mark"
      })
  void whatSparkWouldRefuseOrIgnoreIsNamed(String line, String report) throws IOException {
    assertThat(Report.text(read(MANAGER + line).findings())).containsPattern(report);
  }

  @Test
  void sizesAndTimesFollowSparksOwnParsers() {
    for (String number : List.of("0", "15", "1.5", "-1", "15 ", "", "99999999999999999999")) {
      for (String unit :
          List.of(
              "", "b", "K", "kb", "Ki", "KiB", "m", "MB", "mi", "g", "GiB", "t", "p", "PB", "e",
              "us", "ms", "S", "min", "h", "d", "sec", "ns")) {
        String text = (number + unit).strip();
        assertThat(outcome(() -> ConfFile.parseBytes(text)))
            .as(text)
            .isEqualTo(outcome(() -> JavaUtils.byteStringAsBytes(text)));
        if (!number.startsWith("-")) {
          assertThat(outcome(() -> ConfFile.parseTime(text).toSeconds()))
              .as(text)
              .isEqualTo(outcome(() -> JavaUtils.timeStringAsSec(text)));
        }
      }
    }
  }

  private static OptionalLong outcome(LongSupplier parser) {
    try {
      return OptionalLong.of(parser.getAsLong());
    } catch (IllegalArgumentException e) {
      return OptionalLong.empty();
    }
  }
}
