package io.rdmashuffle.spark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.rdmashuffle.testing.Fabric;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.apache.spark.SecurityManager;
import org.apache.spark.SparkConf;
import org.apache.spark.deploy.history.FsHistoryProvider;
import org.apache.spark.deploy.history.HistoryServer;
import scala.Option;

/** A folder for one application's event log, and what can be read from it afterwards. */
record EventLog(Path folder) {
  private static final ObjectMapper JSON = new ObjectMapper();

  String[] settingsAnd(String... others) {
    return Stream.concat(
            Stream.of(
                "spark.eventLog.enabled=true",
                "spark.eventLog.dir=" + folder.toUri(),
                "spark.eventLog.compress=false",
                "spark.eventLog.rolling.enabled=false"),
            Stream.of(others))
        .toArray(String[]::new);
  }

  Path file() {
    return folder.toFile().listFiles(file -> !file.isHidden())[0].toPath();
  }

  List<JsonNode> events(String name) throws IOException {
    try (Stream<String> lines = Files.lines(file())) {
      return lines
          .filter(line -> line.matches("\\{\"Event\":\"([\\w.]+\\.)?" + name + "\".*"))
          .map(EventLog::parse)
          .toList();
    }
  }

  private static JsonNode parse(String line) {
    try {
      return JSON.readTree(line);
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }

  /** Fails unless the summary, and the stages' events, add up to Spark's own remote bytes. */
  @SuppressWarnings("unchecked")
  Map<String, Number> summary() throws IOException {
    long sparks =
        sum("SparkListenerTaskEnd", "/Task Metrics/Shuffle Read Metrics/Remote Bytes Read");
    assertThat(sum("Summary", "/Bytes/rdmaBytesRead") + sum("Summary", "/Bytes/tcpBytesRead"))
        .isPositive()
        .isEqualTo(sparks)
        .isEqualTo(
            sum("StageSummary", "/Stage/counts/rdmaBytesRead")
                + sum("StageSummary", "/Stage/counts/tcpBytesRead"));
    return JSON.convertValue(events("Summary").get(0).get("Bytes"), Map.class);
  }

  void wasAllOnRdma() throws IOException {
    assertThat(summary()).containsKey("rdmaBytesRead").doesNotContainKey("tcpBytesRead");
  }

  long sum(String event, String pointer) throws IOException {
    return events(event).stream().mapToLong(found -> found.at(pointer).asLong()).sum();
  }

  /** From a history server in this JVM. */
  String tab() throws IOException {
    SparkConf conf = new SparkConf().set("spark.history.fs.logDirectory", folder.toString());
    FsHistoryProvider logs = new FsHistoryProvider(conf);
    HistoryServer server =
        new HistoryServer(conf, logs, new SecurityManager(conf, Option.empty(), null), 0);
    try {
      server.bind();
      logs.start();
      Fabric.eventually(() -> assertThat(logs.getListing().hasNext()).isTrue());
      return IOUtils.toString(
          URI.create(
              "http://127.0.0.1:%d/history/%s/rdma/"
                  .formatted(server.boundPort(), logs.getListing().next().id())),
          UTF_8);
    } finally {
      server.stop();
    }
  }
}
