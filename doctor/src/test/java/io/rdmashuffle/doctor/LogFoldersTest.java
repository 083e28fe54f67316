package io.rdmashuffle.doctor;

import static io.rdmashuffle.doctor.SampleLog.END;
import static io.rdmashuffle.doctor.SampleLog.databricksHead;
import static io.rdmashuffle.doctor.SampleLog.estimate;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.github.luben.zstd.ZstdOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorOutputStream;
import org.apache.commons.compress.compressors.xz.XZCompressorOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Event logs as people really keep them. */
class LogFoldersTest {
  private final SampleLog log = new SampleLog();

  @TempDir Path folder;

  private Path put(String name, String text) throws IOException {
    return SampleLog.put(folder.resolve(name), text);
  }

  private Path put(String name, byte[] bytes) throws IOException {
    return SampleLog.put(folder.resolve(name), bytes);
  }

  private static byte[] compress(String codec, byte[] plain) throws IOException {
    ByteArrayOutputStream stored = new ByteArrayOutputStream();
    try (OutputStream out =
        switch (codec) {
          case "gzip" -> new GZIPOutputStream(stored);
          case "bzip2" -> new BZip2CompressorOutputStream(stored);
          case "xz" -> new XZCompressorOutputStream(stored);
          case "zstd" -> new ZstdOutputStream(stored).setLong(27);
          default -> stored;
        }) {
      out.write(plain);
    }
    return stored.toByteArray();
  }

  private static byte[] tar(Map<String, byte[]> files) throws IOException {
    ByteArrayOutputStream stored = new ByteArrayOutputStream();
    try (TarArchiveOutputStream tar = new TarArchiveOutputStream(stored)) {
      for (var file : files.entrySet()) {
        TarArchiveEntry entry = new TarArchiveEntry(file.getKey());
        entry.setSize(file.getValue().length);
        tar.putArchiveEntry(entry);
        tar.write(file.getValue());
        tar.closeArchiveEntry();
      }
    }
    return stored.toByteArray();
  }

  private static byte[] zip(String name, byte[] content) throws IOException {
    ByteArrayOutputStream stored = new ByteArrayOutputStream();
    try (ZipOutputStream zip = new ZipOutputStream(stored)) {
      zip.putNextEntry(new ZipEntry(name));
      zip.write(content);
    }
    return stored.toByteArray();
  }

  private static void check(int applications, int seconds, Path... logs) throws IOException {
    JsonNode result = SampleLog.json(logs);
    assertThat(List.of(result.get("applicationCount").asInt(), result.get("taskSeconds").asInt()))
        .containsExactly(applications, seconds);
  }

  @Test
  void allPartsOfEachDatabricksLogAreReadInTheirOwnOrder() throws IOException {
    put(
        "eventlog-2026-01-05--10-00.gz",
        compress("gzip", (databricksHead(0, 7) + log.start() + log.stage(0)).getBytes(UTF_8)));
    put("eventlog-2026-01-05--09-30.gz", databricksHead(1, 7) + log.stage(1));
    put("eventlog", databricksHead(2, 7) + log.stage(2) + "{\"Event\":\"cut o");
    log.id = "app-2";
    put("eventlog (1)", databricksHead(0, 8) + log.whole());
    check(2, 400, folder);
  }

  @Test
  void rollingLogsArePutTogetherBesideOtherLogsAlsoWhenTheShellNamesEachFile() throws IOException {
    Path first = put("events_1_app-1", log.start() + log.stage(0));
    Path second = put("events_2_app-1", log.stage(1) + END);
    put("events_2_app-1.gz", compress("gzip", (log.stage(1) + END).getBytes(UTF_8)));
    Path status = put("appstatus_app-1", "");
    log.id = "app-2";
    put("events_1_app-2", log.whole());
    log.id = "app-3";
    put("app-3", log.whole());
    check(3, 400, folder);
    check(1, 200, status, second, first);
  }

  @Test
  void aMissingPartIsNamedAndTheRestCountsUnlessItHeldTheStart() throws IOException {
    put("gap/events_1_app-1", log.start() + log.stage(0));
    put("gap/events_4_app-1", log.stage(3) + END);
    put("headless/eventlog", databricksHead(1, 7) + log.stage(1));
    Outcome outcome = estimate(folder);
    assertThat(outcome.status()).isOne();
    assertThat(outcome.out()).startsWith("1 application(s) used 3 min");
    assertThat(outcome.err().lines())
        .satisfiesExactly(
            line ->
                assertThat(line).contains("gap/events_4_app-1: 2 part(s)", "leave out that time"),
            line -> assertThat(line).contains("headless/eventlog: 1 part(s)", "It is left out"));
  }

  @Test
  void aCompactedLogBeginsWithItsCompactedPartAndSaysSo() throws IOException {
    put("events_2_app-1", log.stage(0));
    put("events_3_app-1.compact", log.start());
    put("events_4_app-1", log.stage(3) + END);
    check(1, 100, folder);
    assertThat(estimate(folder).out()).contains("compacted");
  }

  @Test
  void anApplicationCountsOnceByItsFullestCopyAndAnotherAttemptCountsToo() throws IOException {
    put("a/app-1.inprogress", log.start() + log.stage(0));
    put(
        "b/eventLogs-app-1.ZIP",
        zip("app-1", (log.start() + log.stage(0) + log.stage(1) + END).getBytes(UTF_8)));
    put("c/app-1", log.start() + "damaged");
    check(1, 200, folder);
    put("app-1_2", log.whole().replace("\"App ID\"", "\"App Attempt ID\":\"2\",\"App ID\""));
    check(2, 300, folder);
  }

  @Test
  void markersAreNoLogs() throws IOException {
    put("app-1", log.whole());
    for (String name :
        List.of(
            "_SUCCESS",
            "_committed_1",
            ".app-1.crc",
            "logs_$folder$",
            "Thumbs.db",
            ".git/HEAD",
            "__MACOSX/._app-1")) {
      put(name, "x");
    }
    put("APPLICATION_COMPLETE", "");
    check(1, 100, folder);
  }

  @ParameterizedTest
  @ValueSource(strings = {"none", "gzip", "bzip2", "xz", "zstd"})
  void aTarIsReadWithTheRollingLogsAndArchivesInIt(String codec) throws IOException {
    byte[] first = (log.start() + log.stage(0)).getBytes(UTF_8);
    byte[] second = compress("zstd", (log.stage(1) + END).getBytes(UTF_8));
    log.id = "app-2";
    byte[] download = zip("app-2", log.whole().getBytes(UTF_8));
    byte[] archive =
        compress(
            codec,
            tar(
                Map.of(
                    "v2/events_1_app-1",
                    first,
                    "v2/events_2_app-1.zstd",
                    second,
                    "../b.zip",
                    download,
                    "_SUCCESS",
                    new byte[0])));
    check(2, 300, put("inner/logs", archive));
    assertThat(folder.toFile().list()).containsExactly("inner");
    // A plain tar is cut inside files, inside headers, and between them.
    int[] lengths =
        codec.equals("none")
            ? IntStream.range(2, 14).map(part -> 256 * part).toArray()
            : new int[] {archive.length / 2};
    for (int length : lengths) {
      Outcome cut = estimate(put("cut", Arrays.copyOf(archive, length)));
      assertThat(cut.status()).isOne();
      assertThat(cut.err()).contains("cut", "damaged");
    }
  }
}
