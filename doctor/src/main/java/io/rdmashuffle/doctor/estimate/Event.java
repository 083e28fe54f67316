package io.rdmashuffle.doctor.estimate;

import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.EnumMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The few values of one line that we use. The rest, which can be huge, is never held. */
record Event(Map<Field, String> values) {
  /** Each name means one thing in an event, however deep it lies, unless it is in an array. */
  enum Field {
    KIND("Event"),
    APP_NAME("App Name"),
    APP_ID("App ID"),
    EXECUTOR("Executor ID"),
    STAGE("Stage ID"),
    ATTEMPT("Stage Attempt ID"),
    STAGE_NAME("Stage Name"),
    LAUNCH_TIME("Launch Time"),
    FINISH_TIME("Finish Time"),
    FETCH_WAIT_MILLIS("Fetch Wait Time"),
    REMOTE_BLOCKS("Remote Blocks Fetched"),
    LOCAL_BLOCKS("Local Blocks Fetched"),
    REMOTE_BYTES("Remote Bytes Read"),
    LOCAL_BYTES("Local Bytes Read"),
    RECORDS_READ("Total Records Read"),
    WRITE_NANOS("Shuffle Write Time"),
    BYTES_WRITTEN("Shuffle Bytes Written"),
    RECORDS_WRITTEN("Shuffle Records Written"),
    QUERY("spark.sql.execution.id"),
    DESCRIPTION("spark.job.description"),
    MASTER("spark.master"),
    MANAGER("spark.shuffle.manager"),
    SERIALIZER("spark.serializer"),
    CORES("spark.executor.cores"),
    MEMORY("spark.executor.memory"),
    OVERHEAD("spark.executor.memoryOverhead"),
    OVERHEAD_FACTOR("spark.executor.memoryOverheadFactor");

    private final String key;

    Field(String key) {
      this.key = key;
    }
  }

  private static final Map<String, Field> BY_KEY =
      Stream.of(Field.values()).collect(Collectors.toMap(field -> field.key, field -> field));
  private static final int MOST_CHARS = 200;

  /** The parser is at the event's first token. */
  static Event read(JsonParser json) throws IOException {
    Map<Field, String> values = new EnumMap<>(Field.class);
    for (int depth = json.isExpectedStartObjectToken() ? 1 : 0; depth > 0; ) {
      JsonToken token = json.nextToken();
      if (token == JsonToken.START_ARRAY) {
        json.skipChildren();
      } else if (token.isStructStart() || token.isStructEnd()) {
        depth += token.isStructStart() ? 1 : -1;
      } else if (token.isScalarValue() && token != JsonToken.VALUE_NULL) {
        Field field = BY_KEY.get(json.currentName());
        if (field != null) {
          String text = json.getText();
          values.put(field, text.substring(0, Math.min(text.length(), MOST_CHARS)));
        }
      }
    }
    if (!values.containsKey(Field.KIND)) {
      throw new JsonParseException(json, "it has no \"Event\"");
    }
    return new Event(values);
  }

  /** Empty if the event lacks it. */
  String text(Field field) {
    return values.getOrDefault(field, "");
  }

  /** 0 if the event lacks it. */
  long number(Field field) {
    return Long.parseLong(values.getOrDefault(field, "0"));
  }
}
