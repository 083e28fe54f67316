package io.rdmashuffle.spark;

import static io.rdmashuffle.testing.Checkout.QUICK_JVM;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.sum;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmashuffle.demo.Demo;
import io.rdmashuffle.spark.compat.SessionSettings;
import io.rdmashuffle.spark.discovery.ExecutorRegistry;
import io.rdmashuffle.spark.executor.ExecutorStart;
import io.rdmashuffle.spark.messages.Message;
import io.rdmashuffle.spark.messages.MessageEndpoint;
import io.rdmashuffle.spark.path.PathRule;
import io.rdmashuffle.testing.Fabric;
import io.rdmashuffle.transport.verbs.NativeAccess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.spark.HashPartitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext$;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.rdma.RdmaShuffleManager;
import org.apache.spark.util.Utils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import scala.Tuple2;

/** The same jar and setting, where RDMA can't work. */
class NoDeviceTest {
  private static final String EXPECTS_CARD = "interface=ib0";

  @Test
  @Tag("no-device")
  void withNoCardAnywhereNothingWarnsAndTheTabAndTheLogSayWhatWasSaved() throws IOException {
    try (DriverLog log = new DriverLog()) {
      try (Cluster cluster =
          new Cluster("spark.ui.enabled=true", "spark.ui.port=0", "verifyFraction=0.01")) {
        Workload.range(cluster.spark, 200_000).repartition(4, col("id")).agg(sum("id")).head();
        cluster.drainEvents();
        Fabric.eventually(
            () ->
                assertThat(cluster.tab())
                    .containsSubsequence(
                        "Saved",
                        "% less",
                        "Traffic",
                        "No executor has an RDMA card",
                        "Executors (2)",
                        ">" + Utils.localHostName() + "<")
                    .containsPattern("SQL queries \\(1\\).*(>\\d+\\.\\d\\d s<.*){3}Stages")
                    .doesNotContain("Why TCP</h4>", "RDMA is off"));
      }
      assertThat(log.lines())
          .satisfiesExactly(
              line -> assertThat(line).matches("INFO The plugin wrote .*: [5-9]\\d% less.*"),
              line -> assertThat(line).startsWith("INFO The shuffle moved 0 B over RDMA"),
              line -> assertThat(line).matches("INFO Canary: 0 block.* took 100% of the bytes.*"));
    }
  }

  @Test
  @Tag("no-device")
  void localModeWorks() throws IOException {
    try (Cluster cluster = new Cluster("spark.master=local[2]")) {
      cluster.check(Workload.SORT_WITH_SPILLS);
      assertThat(cluster.executors().get(0).metrics()).containsEntry("rdmaBytesRead", 0L);
    }
  }

  @Test
  @Tag("no-device")
  void modeOffReadsNoOtherKeyAndStartsNothing() throws IOException {
    try (Cluster cluster = new Cluster("spark.master=local[2]", "mode=off", "retryCount=many")) {
      cluster.check(Workload.COMBINE);
      assertThat(cluster.executors().get(0).metrics()).isEmpty();
    }
  }

  @Test
  @Tag("no-device")
  void aTaskGetsOurWriterWhileRdmaStillWaitsForTheDriver() throws IOException {
    try (Cluster cluster =
        new Cluster(
            "spark.master=local[1]",
            "spark.shuffle.manager=sort",
            "spark.serializer=org.apache.spark.serializer.KryoSerializer")) {
      CompletableFuture<Void> answers = new CompletableFuture<>();
      ExecutorRegistry registry = new ExecutorRegistry((executorId, why) -> {});
      var unused =
          MessageEndpoint.ofDriver(
              SparkEnv.get(),
              request -> {
                answers.join();
                return request instanceof Message.Report
                    ? new Message.Pause(0)
                    : registry.ask(request);
              });
      var shuffle =
          (ShuffleDependency<?, ?, ?>)
              cluster
                  .spark
                  .parallelizePairs(List.of(new Tuple2<>(1, 1)))
                  .partitionBy(new HashPartitioner(2))
                  .rdd()
                  .dependencies()
                  .head();
      ShuffleHandle handle =
          new PathRule(cluster.spark.getConf(), false)
              .handleFor(
                  (BaseShuffleHandle<?, ?, ?>) shuffle.shuffleHandle(),
                  new SessionSettings(false, false));
      RdmaShuffleManager manager = new RdmaShuffleManager(cluster.spark.getConf(), false);
      try {
        assertThat(
                CompletableFuture.supplyAsync(
                    () -> manager.getWriter(handle, 0, TaskContext$.MODULE$.empty(), null)))
            .succeedsWithin(Fabric.PATIENCE)
            .extracting("writer")
            .asString()
            .contains("OwnWriter");
      } finally {
        answers.complete(null);
      }
      Fabric.eventually(() -> assertThat(registry.executorIds()).containsExactly("driver"));
      manager.stop();
    }
  }

  @Test
  @Tag("no-device")
  void aStartThatFailsClosesWhatItHadOpened() throws IOException {
    try (Cluster cluster = new Cluster("spark.master=local[1]", "spark.shuffle.manager=sort")) {
      AtomicBoolean isClosed = new AtomicBoolean();
      ExecutorStart<?> start =
          new ExecutorStart<>(
              cluster.spark.getConf(),
              (env, settings, opened) -> {
                opened.add(() -> isClosed.set(true));
                throw new NoSuchMethodError("as on a vendor's Spark");
              });
      assertThat(start.get()).isEmpty();
      assertThat(isClosed).isTrue();
    }
  }

  @Test
  @Tag("no-device")
  void modeRequiredFailsATaskWithTheReason() throws IOException {
    try (Cluster cluster =
        new Cluster("spark.master=local[1]", "spark.shuffle.manager=sort", "mode=required")) {
      ExecutorRegistry registry = new ExecutorRegistry((executorId, why) -> {});
      var unused = MessageEndpoint.ofDriver(SparkEnv.get(), registry);
      RdmaShuffleManager manager = new RdmaShuffleManager(cluster.spark.getConf(), false);

      assertThatThrownBy(() -> manager.getWriter(null, 0, null, null))
          .hasMessageContainingAll(
              "mode is required, but executor driver can't use RDMA", "RDMA device");
      manager.stop();
    }
  }

  @Test
  @Tag("no-device")
  void aBadValueStopsStartUp() {
    assertThatThrownBy(() -> new Cluster("spark.master=local[2]", "retryCount=8").close())
        .hasStackTraceContaining(
            "spark.shuffle.rdma.retryCount is '8', but must be a whole number from 0 to 7.");
  }

  @Test
  @Tag("no-device")
  @Tag("full")
  void withoutTheLibrariesTheJobRunsOverTcp(@TempDir Path libraries) throws IOException {
    Files.createFile(libraries.resolve("libibverbs.so.1"));
    try (Cluster cluster =
        new Cluster(EXPECTS_CARD, "spark.executorEnv.LD_LIBRARY_PATH=" + libraries)) {
      cluster.run(Workload.BYPASS_WRITER).wasAllOnTcp("noLibrary");
      assertThat(cluster.logOf(cluster.executors().get(0)))
          .singleElement()
          .asString()
          .contains("can't load libibverbs.so.1", "Install rdma-core");
    }
  }

  @Test
  @Tag("java-17")
  void onJava17WithoutItsOptionsTheJobRunsOverTcp() throws IOException {
    try (Cluster cluster = new Cluster(EXPECTS_CARD, "spark.executor.defaultJavaOptions=")) {
      cluster.run(Workload.SORT_WITH_SPILLS).wasAllOnTcp("javaVersion");
      assertThat(cluster.logOf(cluster.executors().get(0)))
          .singleElement()
          .asString()
          .contains("Java 17", NativeAccess.JAVA_17_OPTIONS);
    }
  }

  @Test
  @Tag("no-device")
  @Tag("full")
  void modeRequiredStopsTheApplicationWithTheReason(@TempDir Path folder) throws IOException {
    Path log = folder.resolve("driver.log");
    Process driver =
        new ProcessBuilder(
                Cluster.MODULE.resolve("spark-submit").toString(),
                "--master",
                "local-cluster[2,1,1024]",
                "--jars",
                Cluster.PLUGIN_JAR,
                "--conf",
                Cluster.MANAGER,
                "--conf",
                "spark.shuffle.rdma.mode=required",
                "--conf",
                "spark.ui.enabled=false",
                "--driver-java-options",
                QUICK_JVM,
                "--conf",
                "spark.executor.extraJavaOptions=" + QUICK_JVM,
                "--class",
                Demo.class.getName(),
                Cluster.MODULE.resolve("target/jobs.jar").toString())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      assertThat(driver.onExit()).succeedsWithin(Fabric.PATIENCE.multipliedBy(2));
    } finally {
      driver.destroy();
    }
    assertThat(driver.exitValue()).isNotZero();
    assertThat(Files.readString(log))
        .containsPattern("mode is required, but executor [01] can't use RDMA: .*RDMA device")
        .doesNotContain("checked:");
  }
}
