package io.rdmashuffle.doctor.estimate;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import io.rdmashuffle.doctor.logs.Problem;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Version 1 of the survey's JSON. */
final class JsonEstimate {
  private final JsonGenerator json;

  private JsonEstimate(JsonGenerator json) {
    this.json = json;
  }

  static void print(Survey survey, PrintWriter out) throws IOException {
    JsonGenerator json =
        JsonFactory.builder()
            .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
            .build()
            .createGenerator(out)
            .useDefaultPrettyPrinter();
    new JsonEstimate(json).write(survey);
    json.flush();
    out.println();
  }

  private void write(Survey survey) throws IOException {
    json.writeStartObject();
    json.writeNumberField("version", 1);
    json.writeNumberField("applicationCount", survey.applicationCount);
    write(survey.work, survey.saving);
    json.writeNumberField("candidateCount", survey.candidateCount);
    writeSeconds("candidateTaskSeconds", survey.candidatesWork.taskSeconds());
    json.writeArrayFieldStart("comparisons");
    for (Comparison job : survey.comparisons()) {
      write(job);
    }
    json.writeEndArray();
    json.writeArrayFieldStart("applications");
    for (Application application : survey.applications.longestFirst()) {
      write(application);
    }
    json.writeEndArray();
    json.writeArrayFieldStart("stages");
    for (Stage stage : survey.stages.longestFirst()) {
      write(stage);
    }
    json.writeEndArray();
    write(survey.blockSizes);
    json.writeArrayFieldStart("problems");
    for (Problem problem : survey.problems) {
      json.writeStartObject();
      json.writeStringField("file", problem.file());
      json.writeNumberField("line", problem.line());
      json.writeStringField("cause", problem.cause());
      json.writeEndObject();
    }
    json.writeEndArray();
    json.writeEndObject();
  }

  private void write(Comparison job) throws IOException {
    json.writeStartObject();
    json.writeStringField("name", job.name());
    write("without", job.without());
    write("with", job.with());
    json.writeStringField("caution", job.caution());
    json.writeEndObject();
  }

  private void write(String side, List<Application> runs) throws IOException {
    json.writeObjectFieldStart(side);
    json.writeNumberField("runs", runs.size());
    for (Comparison.Measure measure : Comparison.Measure.values()) {
      if (measure == Comparison.Measure.BYTES) {
        json.writeNumberField(measure.key, (long) measure.median(runs));
      } else {
        writeSeconds(measure.key, measure.median(runs));
      }
    }
    json.writeEndObject();
  }

  private void write(Application application) throws IOException {
    json.writeStartObject();
    json.writeStringField("id", application.id());
    json.writeStringField("name", application.name());
    json.writeStringField("log", application.log());
    json.writeBooleanField("finished", application.isFinished());
    json.writeStringField("pluginUse", application.use().name().toLowerCase(Locale.ROOT));
    writeSeconds("busySeconds", application.busySeconds());
    write(application.work(), application.saving());
    json.writeNumberField("outputBytesPerExecutor", application.memory().outputBytes());
    json.writeObjectFieldStart("settings");
    for (Map.Entry<String, String> setting : application.memory().settings().entrySet()) {
      json.writeStringField(setting.getKey(), setting.getValue());
    }
    json.writeEndObject();
    json.writeStringField("note", application.note());
    json.writeEndObject();
  }

  private void write(Stage stage) throws IOException {
    json.writeStartObject();
    json.writeStringField("application", stage.applicationId());
    json.writeNumberField("id", stage.id());
    json.writeNumberField("attempt", stage.attempt());
    json.writeStringField("description", stage.description());
    write(stage.work(), stage.saving());
    json.writeEndObject();
  }

  private void write(BlockSizes sizes) throws IOException {
    json.writeArrayFieldStart("blockSizes");
    for (int i = 0; i < sizes.blocks.length; i++) {
      json.writeStartObject();
      json.writeNumberField("fromBytes", i == 0 ? 0 : BlockSizes.LIMITS.get(i - 1));
      json.writeNumberField("blocks", sizes.blocks[i]);
      json.writeNumberField("bytes", sizes.bytes[i]);
      json.writeEndObject();
    }
    json.writeEndArray();
  }

  private void write(Work work, Saving saving) throws IOException {
    writeSeconds("taskSeconds", work.taskSeconds());
    writeSeconds("cpuSeconds", work.cpuSeconds());
    writeSeconds("writeSeconds", work.writeSeconds());
    writeSeconds("waitSeconds", work.waitSeconds());
    json.writeNumberField("bytesWritten", work.bytesWritten());
    json.writeNumberField("bytesRead", work.bytesRead());
    json.writeNumberField("blocksRead", work.blocksRead());
    json.writeNumberField("records", work.records());
    json.writeObjectFieldStart("savedSeconds");
    writeSeconds("low", saving.low());
    writeSeconds("high", saving.high());
    writeSeconds("most", saving.most());
    json.writeEndObject();
    json.writeObjectFieldStart("savedBytes");
    json.writeNumberField("low", saving.fewestBytes());
    json.writeNumberField("high", saving.mostBytes());
    json.writeEndObject();
  }

  private void writeSeconds(String name, double seconds) throws IOException {
    json.writeNumberField(name, Math.rint(seconds * 1e3) / 1e3);
  }
}
