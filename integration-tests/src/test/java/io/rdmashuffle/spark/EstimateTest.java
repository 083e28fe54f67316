package io.rdmashuffle.spark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipOutputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.deploy.history.EventLogFileReader;
import org.apache.spark.deploy.history.EventLogFileWriter;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import scala.Option;

/** The jar's estimate command, without Spark, on what Spark's own writers make of one job's log. */
@Tag("no-device")
class EstimateTest {
  private static final String NAME = "Caf\u00e9 \"x\"\u001b[2J\nnightly";
  private static final String FILLER = "{\"Event\":\"x\",\"Plan\":\"" + "p".repeat(1 << 20) + "\"}";

  private static List<String> lines;
  private static long bytesWritten;

  @TempDir Path folder;

  private record Outcome(int status, String out, String err) {
    JsonNode json() throws IOException {
      return new ObjectMapper().readTree(out);
    }
  }

  @BeforeAll
  static void runAJob(@TempDir Path events) throws IOException {
    EventLog log = new EventLog(events);
    SparkConf conf =
        Cluster.conf(
            log.settingsAnd("spark.master=local[2]", "spark.shuffle.manager=sort", "spark.jars="));
    try (JavaSparkContext spark = new JavaSparkContext(conf.setAppName(NAME))) {
      spark.sc().range(0, 20_000, 1, 4).toJavaRDD().repartition(5).count();
    }
    lines = Files.readAllLines(log.file());
    bytesWritten =
        log.sum(
            "SparkListenerTaskEnd", "/Task Metrics/Shuffle Write Metrics/Shuffle Bytes Written");
  }

  private Outcome estimate(Object... arguments) throws Exception {
    List<String> command =
        new ArrayList<>(
            List.of(
                System.getProperty("java.home") + "/bin/java",
                "-Xmx32m",
                "-jar",
                Cluster.PLUGIN_JAR,
                "estimate"));
    Stream.of(arguments).map(Object::toString).forEach(command::add);
    Path err = folder.resolve(".err");
    Process process = new ProcessBuilder(command).redirectError(err.toFile()).start();
    String out = new String(process.getInputStream().readAllBytes(), UTF_8);
    return new Outcome(process.waitFor(), out, Files.readString(err));
  }

  /** Leaves the writer open, as a running application does. */
  private EventLogFileWriter write(String id, String codec, boolean rolls) {
    SparkConf conf =
        new SparkConf()
            .set("spark.eventLog.compress", "" + !codec.equals("plain"))
            .set("spark.eventLog.compression.codec", codec.equals("plain") ? "lz4" : codec)
            .set("spark.eventLog.rolling.enabled", "" + rolls)
            .set("spark.eventLog.rolling.maxFileSize", "2m");
    EventLogFileWriter writer =
        EventLogFileWriter.apply(id, Option.empty(), folder.toUri(), conf, new Configuration());
    writer.start();
    for (String line : lines) {
      writer.writeEvent(line.replace("\"App ID\":\"", "\"App ID\":\"" + id), true);
      if (rolls && codec.equals("plain")) {
        // Over ten parts, whose names don't sort as their numbers do.
        writer.writeEvent(FILLER, true);
      }
    }
    return writer;
  }

  @Test
  void everyWayToKeepALogGivesSparksOwnFigures() throws Exception {
    for (String codec : List.of("plain", "lz4", "lzf", "snappy", "zstd")) {
      write(codec, codec, false).stop();
      write("rolled-" + codec, codec, true).stop();
    }
    Path archive = Files.createDirectory(folder.resolve("last year"));
    try (OutputStream gzip = new GZIPOutputStream(Files.newOutputStream(archive.resolve("a.gz")))) {
      gzip.write((String.join("\r\n", lines) + "\r\n").getBytes(UTF_8));
    }
    try (ZipOutputStream zip =
        new ZipOutputStream(Files.newOutputStream(archive.resolve("a.zip")))) {
      EventLogFileReader.apply(
              FileSystem.getLocal(new Configuration()),
              new org.apache.hadoop.fs.Path(folder + "/eventlog_v2_rolled-zstd"))
          .get()
          .zipEventLogFiles(zip);
    }

    Outcome outcome = estimate("--json", "--top", 20, folder, archive);
    assertThat(outcome.err).isEmpty();
    assertThat(outcome.status).isZero();
    assertThat(outcome.json().get("version").asInt()).isOne();
    assertThat(outcome.json().get("applications"))
        .as("the zip is a copy")
        .hasSize(11)
        .allSatisfy(
            application -> {
              assertThat(application.get("name").asText()).isEqualTo(NAME);
              assertThat(application.get("finished").asBoolean()).isTrue();
              assertThat(application.get("bytesWritten").asLong()).isEqualTo(bytesWritten);
              assertThat(application.get("bytesRead").asLong()).isEqualTo(bytesWritten);
              assertThat(application.get("blocksRead").asLong()).isEqualTo(20);
              assertThat(application.get("records").asLong()).isEqualTo(40_000);
            });
  }

  @Test
  void aLogThatIsStillBeingWrittenIsReadAsFarAsItGoes() throws Exception {
    for (String codec : List.of("plain", "lz4", "lzf", "snappy", "zstd")) {
      EventLogFileWriter writer = write(codec, codec, false);
      // A codec can hold back the last lines, and a copy can end in the middle of one.
      writer.writeEvent(FILLER, true);
      writer.stop();
      Path whole = Path.of(new org.apache.hadoop.fs.Path(writer.logPath()).toUri());
      byte[] bytes = Files.readAllBytes(whole);
      Files.write(Path.of(whole + ".inprogress"), Arrays.copyOf(bytes, bytes.length - 30));
      Files.delete(whole);
    }
    Outcome outcome = estimate("--json", folder);
    assertThat(outcome.err).isEmpty();
    assertThat(outcome.json().get("applications").findValuesAsText("bytesWritten"))
        .hasSize(5)
        .containsOnly("" + bytesWritten);
  }

  @Test
  void aDamagedLogIsNamedWithItsLineAndTheOthersAreRead() throws Exception {
    List<String> damaged = new ArrayList<>(lines);
    damaged.set(6, damaged.get(6).replaceFirst("\":", "\"!"));
    Files.write(
        folder.resolve("bad"),
        damaged.stream().map(line -> line.replace("local-", "other-")).toList());
    Files.writeString(folder.resolve("bad.zstd"), "no log");
    Files.write(folder.resolve("good"), lines);
    Files.writeString(folder.resolve("short"), lines.get(0) + "\n" + lines.get(1).substring(0, 20));

    Outcome outcome = estimate(folder, "hdfs://name/logs");
    assertThat(outcome.status).isOne();
    assertThat(outcome.err.lines())
        .satisfiesExactly(
            line -> assertThat(line).contains("name/logs", "hdfs dfs -get"),
            line -> assertThat(line).startsWith(folder + "/bad, line 7: it is damaged"),
            line -> assertThat(line).startsWith(folder + "/bad.zstd"),
            line -> assertThat(line).startsWith(folder + "/short, line 2: it is damaged"));
    assertThat(outcome.out).startsWith("1 application(s)").contains("\"x\" [2J nightly");
  }

  @Test
  void aLogFarLargerThanTheHeapIsRead() throws Exception {
    try (var log = Files.newBufferedWriter(folder.resolve("long"))) {
      for (int job = 0; job < 3000; job++) {
        for (String line : lines) {
          if (job == 0 || line.matches("(?s)\\{\"Event\":\"SparkListener(Stage|TaskEnd).*")) {
            log.write(line.replace("\"Stage ID\":", "\"Stage ID\":" + (job + 1)) + "\n");
          }
        }
      }
      log.write(FILLER.replace("pp", "p".repeat(100)));
    }
    assertThat(Files.size(folder.resolve("long"))).isGreaterThan(128 << 20);
    Outcome outcome = estimate("--json", folder);
    assertThat(outcome.err).isEmpty();
    assertThat(outcome.json().get("bytesWritten").asLong()).isEqualTo(3000 * bytesWritten);
    assertThat(outcome.json().get("stages")).hasSize(10);
  }
}
