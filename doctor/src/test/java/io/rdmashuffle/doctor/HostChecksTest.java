package io.rdmashuffle.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HostChecksTest {
  @TempDir Path folder;

  @Test
  void aPortThatIsNotActiveAndAMissingNodeAreNamed() throws IOException {
    Files.writeString(
        Files.createDirectories(folder.resolve("sys/class/infiniband/mlx5_0/ports/1"))
            .resolve("state"),
        "2: INIT\n");
    Files.createFile(Files.createDirectories(folder.resolve("dev/infiniband")).resolve("uverbs0"));
    assertThat(
            Report.text(
                new HostChecks(folder, new Status.Down(FallbackReason.NO_DEVICE, "none")).run()))
        .containsPattern("FAIL +ports +mlx5_0/1 INIT\n.*subnet manager")
        .containsPattern("FAIL +devices +there is no /dev/infiniband/rdma_cm")
        .containsPattern("FAIL +providers");
  }

  @Test
  void withNoCardOneLineSaysWhatWorksButACardWithoutItsDriverGetsEveryFix() throws IOException {
    HostChecks checks = new HostChecks(folder, new Status.Down(FallbackReason.NO_LIBRARY, "none"));
    Path device = Files.createDirectories(folder.resolve("sys/bus/pci/devices/0000:01:00.0"));
    Files.writeString(device.resolve("class"), "0x020000\n");
    Files.writeString(device.resolve("vendor"), "0x1af4\n");
    assertThat(Report.passed(checks.run())).isFalse();
    assertThat(Report.text(checks.run()))
        .hasLineCount(2)
        .contains("writer and reader", "None is needed");
    Files.writeString(device.resolve("vendor"), "0x15b3\n");
    assertThat(Report.text(checks.run()))
        .contains("mlx5_ib", "libibverbs1")
        .doesNotContain("None is needed");
  }
}
