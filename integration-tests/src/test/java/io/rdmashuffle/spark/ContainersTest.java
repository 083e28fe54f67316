package io.rdmashuffle.spark;

import static io.rdmashuffle.testing.Checkout.QUICK_JVM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.github.dockerjava.api.model.Capability;
import com.github.dockerjava.api.model.Device;
import com.github.dockerjava.api.model.Ulimit;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.testcontainers.containers.BindMode;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.output.OutputFrame.OutputType;
import org.testcontainers.containers.startupcheck.IsRunningStartupCheckStrategy;

/** A standalone cluster in containers, as nobody. Run it by integration-tests/containers. */
@Tag("containers")
class ContainersTest {
  private static final Duration PATIENCE = Duration.ofMinutes(15);
  private static final String MASTER = "spark://127.0.0.1:7077";

  private final List<GenericContainer<?>> containers = new ArrayList<>();
  @TempDir Path conf;

  @AfterEach
  void removeContainers() {
    containers.forEach(GenericContainer::stop);
  }

  @Test
  void twoWorkersShuffleOverRdmaAndOnlyTheTrafficOfAThirdWithoutTheDeviceUsesTcp()
      throws IOException {
    Files.setPosixFilePermissions(conf, PosixFilePermissions.fromString("rwxr-xr-x"));
    Files.writeString(
        conf.resolve("spark-defaults.conf"),
        """
        spark.master %s
        spark.jars /plugin.jar,/jobs.jar
        spark.shuffle.manager org.apache.spark.shuffle.rdma.RdmaShuffleManager
        spark.shuffle.readHostLocalDisk false
        spark.shuffle.compress false
        spark.locality.wait 0
        spark.ui.enabled false
        spark.executor.memory 512m
        spark.executor.extraJavaOptions %s
        """
            .formatted(MASTER, QUICK_JVM));
    start(false, "master.Master", "--host", "127.0.0.1");
    startWorker(true);
    startWorker(true);
    GenericContainer<?> driver =
        start(
            false,
            "SparkSubmit",
            "--driver-class-path",
            "/jobs.jar",
            "--class",
            GrowingJob.class.getName(),
            "/tests.jar");

    List<String> two = reports(driver, 2);
    long block = Long.parseLong(two.get(0).split(" ", -1)[2]);
    assertThat(block).isPositive();
    assertThat(two).containsExactly("2 0 %d 0".formatted(block), "2 1 %d 0".formatted(block));

    startWorker(false);
    assertThat(reports(driver, 3))
        .containsExactly(
            "3 0 %d %d".formatted(2 * block, block),
            "3 1 %d %d".formatted(2 * block, block),
            "3 2 0 %d".formatted(2 * block));
  }

  private List<String> reports(GenericContainer<?> driver, int executors) {
    return await()
        .atMost(PATIENCE)
        .pollInterval(Duration.ofSeconds(5))
        .until(
            () -> {
              List<GenericContainer<?>> stopped =
                  containers.stream().filter(container -> !container.isRunning()).toList();
              List<String> lines =
                  driver
                      .getLogs(OutputType.STDOUT)
                      .lines()
                      .filter(line -> line.startsWith(executors + " "))
                      .toList();
              if (lines.size() < executors) {
                assertThat(stopped)
                    .extracting(container -> container.getLogs())
                    .as("logs of stopped containers")
                    .isEmpty();
              }
              return lines;
            },
            lines -> lines.size() == executors);
  }

  private void startWorker(boolean hasDevice) {
    start(
        hasDevice,
        "worker.Worker",
        "--cores",
        "1",
        "--memory",
        "512m",
        "--work-dir",
        "/tmp/work",
        MASTER);
  }

  private GenericContainer<?> start(boolean hasDevice, String main, String... arguments) {
    List<Device> devices =
        Stream.of(new File("/dev/infiniband").listFiles())
            .filter(node -> hasDevice && !node.isDirectory())
            .map(node -> new Device("rw", node.getPath(), node.getPath()))
            .toList();
    GenericContainer<?> container = new GenericContainer<>("rdma-shuffle-test");
    containers.add(container);
    Map.of(
            "/java",
            System.getProperty("java.home"),
            "/spark/jars",
            Cluster.MODULE + "/target/spark/jars",
            "/spark/conf",
            conf.toString(),
            "/plugin.jar",
            Cluster.PLUGIN_JAR,
            "/jobs.jar",
            Cluster.MODULE + "/target/jobs.jar",
            "/tests.jar",
            Cluster.MODULE + "/target/jobs-tests.jar")
        .forEach(
            (inside, outside) -> container.withFileSystemBind(outside, inside, BindMode.READ_ONLY));
    Stream<String> java =
        Stream.of(
            "/java/bin/java",
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-Xmx512m",
            "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
            "--add-opens=java.base/java.nio=ALL-UNNAMED",
            "-cp",
            "/spark/jars/*",
            "org.apache.spark.deploy." + main);
    container
        .withCommand(Stream.concat(java, Stream.of(arguments)).toArray(String[]::new))
        .withEnv(
            Map.of(
                "JAVA_HOME",
                "/java",
                "SPARK_HOME",
                "/spark",
                "SPARK_SCALA_VERSION",
                "2.13",
                "SPARK_LOCAL_IP",
                "127.0.0.1"))
        .withTmpFs(Map.of("/tmp", "rw,exec,mode=1777"))
        // Soft-RoCE works only in the host's network namespace.
        .withNetworkMode("host")
        .withStartupCheckStrategy(new IsRunningStartupCheckStrategy().withTimeout(PATIENCE))
        .withCreateContainerCmdModifier(
            create ->
                create
                    .withUser("65534")
                    .getHostConfig()
                    .withDevices(devices)
                    .withCapDrop(Capability.ALL)
                    .withUlimits(List.of(new Ulimit("memlock", -1L, -1L))))
        .start();
    return container;
  }
}
