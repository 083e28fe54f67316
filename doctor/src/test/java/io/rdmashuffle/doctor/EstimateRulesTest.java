package io.rdmashuffle.doctor;

import static io.rdmashuffle.doctor.SampleLog.END;
import static io.rdmashuffle.doctor.SampleLog.OURS;
import static io.rdmashuffle.doctor.SampleLog.estimate;
import static io.rdmashuffle.doctor.SampleLog.json;
import static io.rdmashuffle.doctor.SampleLog.put;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the estimate promises, advises and compares. */
class EstimateRulesTest {
  private final SampleLog log = new SampleLog();

  @TempDir Path folder;

  private JsonNode application(String text) throws IOException {
    return json(put(folder.resolve("log"), text)).at("/applications/0");
  }

  private double shareOfFullSaving(JsonNode application) throws IOException {
    return application.at("/savedSeconds/low").asDouble()
        / application(new SampleLog().whole()).at("/savedSeconds/low").asDouble();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "4.0.1 | 17.0.9 | shuffle.manager=SORT io.compression.codec=SNAPPY | 1 | ''",
        "3.5.1-amzn-0 | 21 | io.encryption.enabled=true shuffle.push.enabled=true | 1 | ''",
        "4.0.1 | 17 | " + OURS + " shuffle.rdma.mode=False | 1 | its mode is off",
        "4.0.1 | 17 | plugins=org.apache.spark.shuffle.rdma.RdmaPlugin | 1 | ''",
        "4.0.1 | 17 | " + OURS + " | 0 | already uses",
        "2.4.8 | 1.8.0_392 | | 0 | Spark 2.4.8 is not supported",
        "3.5.1 | 11.0.2 | | 0 | needs Java 17",
        "3.5.2 | 17 | databricks.clusterUsageTags.runtimeEngine=PHOTON | 0 | Photon",
        "3.5.2 | 17 | databricks.clusterUsageTags.sparkVersion=16.4.x-photon-scala2.12 | 0 |"
            + " Photon",
        "4.0.1 | 17 | shuffle.manager=org.apache.spark.shuffle.celeborn.SparkShuffleManager | 0 |"
            + " does nothing",
        "4.0.1 | 17 | shuffle.manager=com.example.Manager | 0 | only fetches",
        "4.0.1 | 17 | shuffle.sort.io.plugin.class=com.example.Store | 0 | another store",
        "4.0.1 | 17 | io.compression.codec=zstd io.compression.zstd.workers=4 | 0 | Only fetches",
        "4.0.1 | 17 | master=yarn shuffle.service.enabled=true shuffle.push.enabled=TRUE | 0 |"
            + " Push-based"
      })
  void onlyWhatThePluginWouldTakeIsPromised(
      String spark, String java, String settings, double share, String note) throws IOException {
    log.spark = spark;
    log.java = java;
    log.settings = requireNonNullElse(settings, "");
    JsonNode application = application(log.whole());
    assertThat(shareOfFullSaving(application)).isEqualTo(share);
    assertThat(application.get("note").asText())
        .contains(note)
        .matches(text -> text.isEmpty() == note.isEmpty());
  }

  @Test
  void underZstdMoreTimeIsSavedButPerhapsNoBytes() throws IOException {
    log.settings = "io.compression.codec=ZSTD";
    JsonNode application = application(log.whole());
    assertThat(shareOfFullSaving(application)).isGreaterThan(1.5);
    assertThat(application.at("/savedBytes/low").asLong()).isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "'', MapPartitionsRDD/Exchange, true",
    "'', ShuffledRowRDD/Exchange MapPartitionsRDD/map, false",
    "'', PairwiseRDD/x PythonRDD/x, false",
    "sql.execution.id=0, MapPartitionsRDD/GpuColumnarExchange, false"
  })
  void rowsAreKnownByTheirRddsAndOtherRecordsSaveLessTimeAndNoBytes(
      String session, String rdds, boolean areRows) throws IOException {
    log.session = session;
    log.rdds = rdds;
    JsonNode application = application(log.whole());
    assertThat(shareOfFullSaving(application)).isPositive().matches(share -> share == 1 == areRows);
    assertThat(application.at("/savedBytes/low").asLong() > 0).isEqualTo(areRows);
  }

  @Test
  void aSessionThatTurnedThePluginOffHasSomethingToSave() throws IOException {
    log.settings = OURS;
    String withPlugin = log.start() + log.stage(0);
    log.session += " shuffle.rdma.mode=off";
    JsonNode application = application(withPlugin + log.stage(1) + END);
    assertThat(shareOfFullSaving(application)).isOne();
    assertThat(application.get("pluginUse").asText()).isEqualTo("some");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "1000 | | 1152m |",
        "1000 | master=yarn executor.memory=8G executor.cores=4 | 1152m | 2696m",
        "1000 | master=yarn executor.memory=8g yarn.executor.memoryOverhead=3072 | 1152m | 4693m",
        "1000 | master=yarn executor.minMemoryOverhead=1g | 1152m | 2645m",
        "4000 | master=k8s://k executor.memory=16g kubernetes.memoryOverheadFactor=0.4 | 4416m |"
            + " 12526m",
        "4000 | master=k8s://k executor.memory=16g kubernetes.resource.type=python | 4416m |"
            + " 12526m",
        "4000 | master=yarn executor.memory=16g kubernetes.memoryOverheadFactor=0.4 | 4416m |"
            + " 7611m",
        "1000 | master=yarn executor.memoryOverhead=16g | |",
        "1000 | shuffle.rdma.maxPinnedMemory=4g | |",
        "1000 | executor.memory=16g | |",
        "1000 | master=local[4] | |",
        "1000 | master=yarn executor.memoryOverhead=${env:MORE} | |",
        "2000 | | |",
        "1 | shuffle.rdma.maxPinnedMemory=0 | |"
      })
  void memoryIsAdvisedOnlyWhereItGainsAndOnTopOfWhatIsThere(
      long mib, String settings, String budget, String overhead) throws IOException {
    log.bytes = mib << 20;
    log.settings = requireNonNullElse(settings, "");
    JsonNode advice = application(log.whole()).get("settings");
    assertThat(advice.path("spark.shuffle.rdma.maxPinnedMemory").textValue()).isEqualTo(budget);
    assertThat(advice.path("spark.executor.memoryOverhead").textValue()).isEqualTo(overhead);
  }

  private void putRun(String name, String settings, long millis) throws IOException {
    log.id = "app-" + folder.toFile().list().length;
    log.name = name;
    log.settings = settings;
    log.millis = millis;
    log.bytes = settings.equals(OURS) ? 400_000_000 : 1_000_000_000;
    put(folder.resolve(log.id), log.whole());
  }

  @Test
  void runsOfOneJobAreComparedAndThoseWithThePluginDiluteNothing() throws IOException {
    putRun("Revenue 2026-12-01", "", 7_200_000);
    String alone = estimate(folder).out().lines().skip(1).findFirst().orElseThrow();
    putRun("Revenue 2026-12-02", OURS, 6_840_000);
    assertThat(estimate(folder).out())
        .contains(alone, "1 application(s) used 2.0 h", "1 other application(s) already use")
        .containsPattern(
            """
            Ran for +7,200 s +6,840 s +-5.0%
             +Task time .* -5.0%
             +CPU +6,480 s .* -5.0%
             +Shuffle bytes .* -60.0%

            """);
    putRun("Revenue 2026-12-03", OURS, 7_400_000);
    JsonNode job = json(folder).at("/comparisons/0");
    assertThat(job.at("/with/busySeconds").asInt()).isEqualTo(7120);
    assertThat(job.get("caution").asText()).contains("more runs");
  }

  @Test
  void runsOfOtherNamesAreComparedOnlyIfTheyShuffledTheSameRecords() throws IOException {
    putRun("before", "", 10_000);
    putRun("after", OURS, 9_000);
    log.records++;
    putRun("something else", OURS, 1_000);
    assertThat(json(folder).get("comparisons"))
        .singleElement()
        .returns(9, job -> job.at("/with/busySeconds").asInt());
    log.records *= 2;
    putRun("before", OURS, 1_000);
    assertThat(json(folder).at("/comparisons/0/caution").asText())
        .contains("different numbers of records");
  }
}
