package io.rdmashuffle.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.testing.Checkout;
import io.rdmashuffle.testing.TestDevice;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Whole runs. On each device, one of them is of the jar by itself, as an admin would run it. */
class DoctorTest {
  @TempDir Path folder;

  private List<String> arguments(String... options) {
    List<String> arguments = new ArrayList<>(List.of("doctor", "--json", "--dir=" + folder));
    arguments.addAll(List.of(options));
    return arguments;
  }

  private Outcome run(String... options) {
    return Outcome.of(arguments(options).toArray(String[]::new));
  }

  private Process startJar(String... options) throws IOException {
    List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java"));
    command.addAll(List.of(Checkout.QUICK_JVM.split(" ")));
    // In a private network pids repeat, and the JVM would print a warning into the JSON.
    command.addAll(List.of("-XX:-UsePerfData", "-jar", SparkJarTest.JAR.toString()));
    command.addAll(arguments(options));
    return new ProcessBuilder(command).start();
  }

  @Test
  @Tag("simulated")
  @Tag("soft-roce")
  void twoDoctorsCheckTheirHostsAndMeasureThePathBetweenThem() throws IOException {
    String port;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = Integer.toString(free.getLocalPort());
    }
    Process listener = startJar("--listen", "--port", port);
    try {
      assertThat(listener.errorReader(UTF_8).readLine()).contains("doctor --peer");
      if (!TestDevice.isSimulated()) {
        assertThat(run("--connections").findings(0))
            .anyMatch(
                line ->
                    line.contains("java (pid " + listener.pid() + ") on rxe0: CONNECT 192.0.2.1:"));
      }
      List<String> measured = run("--peer", "127.0.0.1", "--port", port).findings(0);
      assertThat(measured)
          .anyMatch(line -> line.startsWith("ok read registered a file in " + folder))
          .anyMatch(line -> line.matches("ok path .* by READ .*B/s .* us .*"));
      if (!TestDevice.isSimulated()) {
        assertThat(measured)
            .contains("ok ports rxe0/1 ACTIVE {}", "ok link roce0, MTU 9000, RoCE v2 {}")
            .anyMatch(line -> line.startsWith("ok address 192.0.2.1 on rxe0. roce0 on rxe0 "));
      }
      assertThat(Outcome.of(listener).findings(0)).last().asString().startsWith("ok path");
    } finally {
      listener.destroy();
    }
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  @Tag("simulated")
  void everyLocalFolderIsTriedAndThoseThatSparkWouldMakeAreMadeAndRemoved() throws IOException {
    Path conf = folder.resolve("conf");
    Files.writeString(
        conf,
        """
        spark.shuffle.manager org.apache.spark.shuffle.rdma.RdmaShuffleManager
        spark.local.dir @/new/a,@/conf/b,@/new/c
        """
            .replace("@", folder.toString()));
    assertThat(Outcome.of("doctor", "--json", "--conf", conf.toString()).findings(1))
        .filteredOn(line -> line.contains(folder.toString()))
        .extracting(line -> line.replaceAll("(\\w+ \\w+).*?" + folder + "(/\\w+/\\w).*", "$1 $2"))
        .containsExactly("fail folder /conf/b", "ok read /new/a", "ok read /new/c");
    assertThat(folder.toFile().list()).containsExactly("conf");
  }

  @ParameterizedTest
  @Tag("simulated")
  @CsvSource(
      delimiter = '|',
      value = {
        "memlock=64k | | fail memlock .*systemd.*YARN.*Docker.*Kubernetes.*IPC_LOCK does nothing.*",
        "default | port-down | fail address .*its port is down.*",
        "ignores-iova | | fail read .*remote access error.*",
        "default | corrupt,min=2000 | fail read the bytes arrived corrupted.*",
        "ignores-iova | | fail read the transfer failed .*siw.*"
      })
  void aSickDeviceFailsWithItsCause(String profile, String fault, String finding)
      throws IOException {
    try {
      TestDevice.control("profile", profile);
      if (fault != null) {
        TestDevice.control("fault", fault);
      }
      assertThat(run().findings(1)).anyMatch(line -> line.matches(finding));
      assertThat(TestDevice.heldResources()).isEmpty();
    } finally {
      TestDevice.control("heal");
      TestDevice.control("profile", "default");
    }
  }

  @Test
  @Tag("no-device")
  void withoutADeviceOrOnJava17ItSaysWhatIsMissing() throws IOException {
    assertThat(Outcome.of(startJar()).findings(1))
        .anyMatch(
            line ->
                line.startsWith(
                    Runtime.version().feature() < 21 ? "fail java Java 17" : "fail address"));
  }
}
