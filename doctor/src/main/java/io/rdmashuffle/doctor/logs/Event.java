package io.rdmashuffle.doctor.logs;

import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The few values of one line that we use. The rest, which can be huge, is never held.
 *
 * @param settings Spark's, of an application or a stage
 * @param signs what a stage's RDDs show
 */
public record Event(Map<Field, String> values, Map<String, String> settings, Set<Sign> signs) {
  public static final Event NONE = new Event(Map.of(), Map.of(), Set.of());

  /** Each name means one thing in an event, however deep it lies, unless it is in an array. */
  public enum Field {
    KIND("Event"),
    SPARK_VERSION("Spark Version"),
    JAVA_VERSION("Java Version"),
    ROLLOVER("Rollover Number"),
    CONTEXT("SparkContext Id"),
    APP_NAME("App Name"),
    APP_ID("App ID"),
    APP_ATTEMPT("App Attempt ID"),
    TIMESTAMP("Timestamp"),
    EXECUTOR("Executor ID"),
    STAGE("Stage ID"),
    ATTEMPT("Stage Attempt ID"),
    STAGE_NAME("Stage Name"),
    LAUNCH_TIME("Launch Time"),
    FINISH_TIME("Finish Time"),
    CPU_NANOS("Executor CPU Time"),
    FETCH_WAIT_MILLIS("Fetch Wait Time"),
    REMOTE_BLOCKS("Remote Blocks Fetched"),
    LOCAL_BLOCKS("Local Blocks Fetched"),
    REMOTE_BYTES("Remote Bytes Read"),
    LOCAL_BYTES("Local Bytes Read"),
    RECORDS_READ("Total Records Read"),
    WRITE_NANOS("Shuffle Write Time"),
    BYTES_WRITTEN("Shuffle Bytes Written"),
    RECORDS_WRITTEN("Shuffle Records Written");

    private final String key;

    Field(String key) {
      this.key = key;
    }
  }

  /** A stage has one of these RDDs. */
  public enum Sign {
    WRITES_ROWS,
    READS_ROWS,
    WRITES_RECORDS,
    READS_RECORDS
  }

  private static final Map<String, Field> BY_KEY =
      Stream.of(Field.values()).collect(Collectors.toMap(field -> field.key, field -> field));
  private static final int MOST_CHARS = 500;
  private static final int MOST_SETTINGS = 5000;

  /** The parser is at the event's first token. */
  static Event read(JsonParser json) throws IOException {
    Event event =
        new Event(new EnumMap<>(Field.class), new HashMap<>(), EnumSet.noneOf(Sign.class));
    for (int depth = json.isExpectedStartObjectToken() ? 1 : 0; depth > 0; ) {
      JsonToken token = json.nextToken();
      if (token == JsonToken.START_ARRAY && json.currentName().equals("RDD Info")) {
        while (json.nextToken() == JsonToken.START_OBJECT) {
          event.readRdd(json);
        }
      } else if (token == JsonToken.START_ARRAY) {
        json.skipChildren();
      } else if (token.isStructStart() || token.isStructEnd()) {
        depth += token.isStructStart() ? 1 : -1;
      } else if (token.isScalarValue() && token != JsonToken.VALUE_NULL) {
        event.readValue(json);
      }
    }
    if (!event.has(Field.KIND)) {
      throw new JsonParseException(json, "it has no \"Event\"");
    }
    return event;
  }

  private void readValue(JsonParser json) throws IOException {
    String name = json.currentName();
    Field field = BY_KEY.get(name);
    if (field != null) {
      values.put(field, briefText(json));
    } else if (name.startsWith("spark.") && settings.size() < MOST_SETTINGS) {
      settings.put(name, briefText(json));
    }
  }

  private static String briefText(JsonParser json) throws IOException {
    String text = json.getText();
    return text.substring(0, Math.min(text.length(), MOST_CHARS));
  }

  /** An RDD has its class for a name, and for a scope the operator that made it. */
  private void readRdd(JsonParser json) throws IOException {
    String name = "";
    String scope = "";
    while (json.nextToken() == JsonToken.FIELD_NAME) {
      json.nextToken();
      switch (json.currentName()) {
        case "Name" -> name = briefText(json);
        case "Scope" -> scope = briefText(json);
        default -> json.skipChildren();
      }
    }
    switch (name) {
      case "ShuffledRowRDD" -> signs.add(Sign.READS_ROWS);
      case "ShuffledRDD", "CoGroupedRDD", "ShuffledBatchRDD" -> signs.add(Sign.READS_RECORDS);
      case "PairwiseRDD" -> signs.add(Sign.WRITES_RECORDS);
      default -> {
        if (scope.contains("\"Exchange\"")) {
          signs.add(Sign.WRITES_ROWS);
        } else if (scope.contains("ColumnarExchange")) {
          signs.add(Sign.WRITES_RECORDS);
        }
      }
    }
  }

  public boolean has(Field field) {
    return values.containsKey(field);
  }

  /** Empty if the event lacks it. */
  public String text(Field field) {
    return values.getOrDefault(field, "");
  }

  /** 0 if the event lacks it. */
  public long number(Field field) {
    return Long.parseLong(values.getOrDefault(field, "0"));
  }
}
