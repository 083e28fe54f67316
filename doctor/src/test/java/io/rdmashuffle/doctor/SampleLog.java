package io.rdmashuffle.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The lines of a made-up event log. A stage takes 100 s, and writes 40 million records in 1 GB. */
final class SampleLog {
  static final String END = "{\"Event\":\"SparkListenerApplicationEnd\"}\n";
  static final String OURS = "shuffle.manager=org.apache.spark.shuffle.rdma.RdmaShuffleManager";

  private static final ObjectMapper JSON = new ObjectMapper();

  String id = "app-1";
  String name = "Nightly revenue";
  String spark = "4.0.1";
  String java = "17.0.9 (Eclipse Adoptium)";
  String settings = "";
  String session = "sql.execution.id=0";

  /** Each is NAME/SCOPE. */
  String rdds = "MapPartitionsRDD/Exchange";

  long bytes = 1_000_000_000;
  long records = 40_000_000;
  long millis = 100_000;

  /** Of {@code key=value}, with spaces between, and without the leading {@code spark.} */
  private static Map<String, String> settingsOf(String words) {
    Map<String, String> settings = new HashMap<>();
    for (String word : words.split(" +", -1)) {
      if (!word.isEmpty()) {
        settings.put("spark." + word.split("=", 2)[0], word.split("=", 2)[1]);
      }
    }
    return settings;
  }

  private static String event(String kind, Map<String, ?> fields) {
    Map<String, Object> all = new HashMap<>(fields);
    all.put("Event", kind);
    return JSON.valueToTree(all) + "\n";
  }

  String start() {
    return event("SparkListenerLogStart", Map.of("Spark Version", spark))
        + event(
            "SparkListenerEnvironmentUpdate",
            Map.of(
                "JVM Information",
                Map.of("Java Version", java),
                "Spark Properties",
                settingsOf("master=spark://m:7077 " + settings)))
        + event(
            "SparkListenerApplicationStart",
            Map.of("App Name", name, "App ID", id, "Timestamp", 0));
  }

  String stage(int number) {
    List<?> graph =
        Stream.of(rdds.split(" ", -1))
            .map(rdd -> rdd.split("/", -1))
            .map(
                rdd ->
                    Map.of(
                        "Name",
                        rdd[0],
                        "Parent IDs",
                        List.of(1),
                        "Scope",
                        "{\"id\":\"1\",\"name\":\"" + rdd[1] + "\"}"))
            .toList();
    Map<String, ?> info = Map.of("Stage ID", number, "Stage Attempt ID", 0, "RDD Info", graph);
    Map<String, ?> written =
        Map.of(
            "Shuffle Bytes Written",
            bytes,
            "Shuffle Write Time",
            4_000_000_000L,
            "Shuffle Records Written",
            records);
    return event(
            "SparkListenerStageSubmitted",
            Map.of("Stage Info", info, "Properties", settingsOf(session)))
        + event(
            "SparkListenerTaskEnd",
            Map.of(
                "Stage ID",
                number,
                "Task Info",
                Map.of(
                    "Executor ID",
                    "1",
                    "Launch Time",
                    number * millis,
                    "Finish Time",
                    (number + 1) * millis),
                "Task Metrics",
                Map.of("Executor CPU Time", millis * 900_000, "Shuffle Write Metrics", written)))
        + event("SparkListenerStageCompleted", Map.of("Stage Info", info));
  }

  String whole() {
    return start() + stage(0) + END;
  }

  static String databricksHead(int part, int context) {
    return event(
        "DBCEventLoggingListenerMetadata",
        Map.of("Spark Version", "3.5.2", "Rollover Number", part, "SparkContext Id", context));
  }

  static Path put(Path file, String text) throws IOException {
    return put(file, text.getBytes(UTF_8));
  }

  static Path put(Path file, byte[] bytes) throws IOException {
    Files.createDirectories(file.getParent());
    return Files.write(file, bytes);
  }

  static Outcome estimate(Object... arguments) {
    return Outcome.of(
        Stream.concat(Stream.of("estimate"), Stream.of(arguments).map(Object::toString))
            .toArray(String[]::new));
  }

  /** Fails unless everything was read. */
  static JsonNode json(Path... logs) throws IOException {
    Outcome outcome = estimate(Stream.concat(Stream.of("--json"), Stream.of(logs)).toArray());
    if (outcome.status() != 0) {
      throw new AssertionError(outcome);
    }
    return JSON.readTree(outcome.out());
  }
}
