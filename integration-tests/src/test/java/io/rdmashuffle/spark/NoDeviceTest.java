package io.rdmashuffle.spark;

import static io.rdmashuffle.testing.Checkout.QUICK_JVM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmashuffle.demo.Demo;
import io.rdmashuffle.testing.Fabric;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The same jar and setting, where RDMA can't work. */
class NoDeviceTest {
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
  void aBadValueStopsStartUp() {
    assertThatThrownBy(() -> new Cluster("spark.master=local[2]", "retryCount=8").close())
        .hasStackTraceContaining(
            "spark.shuffle.rdma.retryCount is '8', but must be a whole number from 0 to 7.");
  }

  @Test
  @Tag("no-device")
  void withoutTheLibrariesTheJobRunsOverTcp(@TempDir Path libraries) throws IOException {
    Files.createFile(libraries.resolve("libibverbs.so.1"));
    try (Cluster cluster = new Cluster("spark.executorEnv.LD_LIBRARY_PATH=" + libraries)) {
      cluster.run(Workload.BYPASS_WRITER).wasAllOnTcp("noLibrary");
      assertThat(cluster.logOf(cluster.executors().get(0)))
          .singleElement()
          .asString()
          .contains("can't load libibverbs.so.1", "Install rdma-core");
    }
  }

  @Test
  @Tag("java-17")
  void onJava17TheJobRunsOverTcp() throws IOException {
    try (Cluster cluster = new Cluster()) {
      cluster.run(Workload.SORT_WITH_SPILLS).wasAllOnTcp("javaVersion");
      assertThat(cluster.logOf(cluster.executors().get(0)))
          .singleElement()
          .asString()
          .contains("Java 17", "Run on Java 21");
    }
  }

  @Test
  @Tag("no-device")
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
