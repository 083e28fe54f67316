package io.rdmashuffle.spark;

import static io.rdmashuffle.testing.Checkout.ROOT;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Every class, method and field that the jars refer to exists in each supported release. */
@Tag("links")
class LinkTest {
  /** The code in compat that these releases never run. */
  private static final Map<String, String> NOT_RUN =
      Map.of(
          ".*-3\\.5\\..*",
          "HtmlPage\\..*jakarta.*|WireEncryption.*[sS]slRpcEnabled.*|SparkSettings.minOverheadMib.*|ReadAheadResolver.<init>.*",
          ".*-(3\\.5|4\\.0)\\..*",
          "RowChecksums\\$Present.*",
          ".*-(3\\.5|4\\.0|4\\.1)\\.0",
          "BlockHandlers.create.*String\\[],boolean.*|ForwardingHandler.validateLocalDirs.*|ReadAheadStreams.checkAuthorization.*,String\\).*");

  static List<String> releases() throws IOException {
    return Files.readAllLines(Cluster.MODULE.resolve("linked-releases")).stream()
        .filter(line -> !line.startsWith("#"))
        .toList();
  }

  @ParameterizedTest
  @MethodSource("releases")
  void theJarLinksWith(String release) throws IOException {
    assertThat(brokenWith(release))
        .filteredOn(
            fault ->
                NOT_RUN.entrySet().stream()
                    .noneMatch(
                        rule -> release.matches(rule.getKey()) && fault.matches(rule.getValue())))
        .isEmpty();
  }

  @Test
  void theCheckFindsWhatAReleaseLacksAlsoIfItIsLookedUpByName() throws IOException {
    assertThat(brokenWith("spark_2.12-3.5.0", "spark-sql_"))
        .anyMatch(fault -> fault.matches("WireEncryption.ofApplication: .*isSslRpcEnabled.*"))
        .contains("SqlRows.FIELDS: not found");
  }

  private static Set<String> brokenWith(String release, String... jarsLeftOut) throws IOException {
    Path jar =
        release.startsWith("hadoop")
            ? ROOT.resolve("mapreduce-shuffle/target/rdma-shuffle-mapreduce.jar")
            : Path.of(Cluster.PLUGIN_JAR);
    ClassLoader usual = Thread.currentThread().getContextClassLoader();
    try (Stream<Path> jars = Files.list(Cluster.MODULE.resolve("target/" + release + "/jars"));
        URLClassLoader loader =
            Links.loaderOf(
                jar,
                jars.filter(
                        file ->
                            Stream.of(jarsLeftOut)
                                .noneMatch(file.getFileName().toString()::startsWith))
                    .toList())) {
      // Where Spark and Hadoop look for their versions.
      Thread.currentThread().setContextClassLoader(loader);
      return Links.broken(jar, loader);
    } finally {
      Thread.currentThread().setContextClassLoader(usual);
    }
  }
}
