package io.rdmashuffle.transport.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmashuffle.testing.Node;
import io.rdmashuffle.transport.api.Host;
import io.rdmashuffle.transport.api.UnavailableException;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MemoryPlanTest {
  private static final long MIB = 1 << 20;

  private static MemoryPlan plan(
      long allowanceMib, long memlockMib, long cgroupSpareMib, String... settings)
      throws UnavailableException {
    return MemoryPlan.derive(
        Node.settings(settings),
        new Host(InetAddress.getLoopbackAddress(), allowanceMib * MIB, 4),
        new ProcessLimits(
            memlockMib < 0 ? ProcessLimits.NONE : memlockMib * MIB,
            cgroupSpareMib < 0 ? ProcessLimits.NONE : cgroupSpareMib * MIB));
  }

  @ParameterizedTest(name = "allowance {0}, memlock {1}, cgroup {2}")
  @CsvSource({
    "4096, -1, -1, 256, 3840, overhead",
    "96, -1, -1, 48, 48, overhead",
    "4096, 64, -1, 24, 24, LimitMEMLOCK",
    "4096, 8, -1, 3, 3, memlock limit is 8 MiB",
    "4096, -1, 200, 25, 25, overhead",
    "4096, -1, 0, 1, 0, overhead"
  })
  void derivedSizesFitTheTightestLimitAndTheAdviceNamesIt(
      long allowance, long memlock, long cgroup, long pool, long budget, String advice)
      throws UnavailableException {
    MemoryPlan plan = plan(allowance, memlock, cgroup);
    assertThat(List.of(plan.poolBytes(), plan.pinBudgetBytes()))
        .containsExactly(pool * MIB, budget * MIB);
    assertThat(plan.advice()).contains(advice);
  }

  @Test
  void sizesSetByHandBeatEverythingButTheMemlockLimit() throws UnavailableException {
    assertThat(plan(96, -1, 0, "maxPinnedMemory=1g").pinBudgetBytes()).isEqualTo(1024 * MIB);
    assertThat(plan(96, 64, -1, "maxPinnedMemory=1g", "bufferPoolSize=16m").pinBudgetBytes())
        .isEqualTo(48 * MIB);
    assertThatThrownBy(() -> plan(96, 8, -1, "bufferPoolSize=64m"))
        .hasMessage(
            "can't pin 64 MiB, the memlock limit is 8 MiB. Raise the limit (LimitMEMLOCK=infinity,"
                + " or --ulimit memlock=-1) or lower test.bufferPoolSize.");
  }

  @ParameterizedTest
  @CsvSource({
    "0000000000004000, 4294967295, -1",
    "0000000000004000, 65536, 8388608",
    "0000000000000000, 4294967295, 8388608"
  })
  void onlyARealCapabilityLiftsTheMemlockLimit(
      String capabilities, long mappedUsers, long expected, @TempDir Path root) throws IOException {
    write(root, "proc/self/status", "Name:\tjava\nCapEff:\t" + capabilities + "\n");
    write(root, "proc/self/uid_map", "         0          0 " + mappedUsers + "\n");
    write(
        root,
        "proc/self/limits",
        "Max locked memory         8388608              8388608              bytes\n");
    assertThat(ProcessLimits.read(root, 0))
        .isEqualTo(
            new ProcessLimits(expected < 0 ? ProcessLimits.NONE : expected, ProcessLimits.NONE));
  }

  @ParameterizedTest
  @CsvSource({
    "0::/pod/box, '', memory.max, max, anon",
    "'4:cpu,memory:/pod/box', memory/, memory.limit_in_bytes, 9223372036854771712, total_rss"
  })
  void theTightestCgroupAboveUsCountsLessItsUseAndOurHeap(
      String membership,
      String controller,
      String limitFile,
      String unlimited,
      String used,
      @TempDir Path root)
      throws IOException {
    write(root, "proc/self/cgroup", membership + "\n");
    write(root, "sys/fs/cgroup/" + controller + "pod/box/" + limitFile, unlimited + "\n");
    write(root, "sys/fs/cgroup/" + controller + "pod/" + limitFile, "1000\n");
    write(root, "sys/fs/cgroup/" + controller + "pod/memory.stat", "file 900\n" + used + " 300\n");
    assertThat(ProcessLimits.read(root, 500).cgroupSpareBytes()).isEqualTo(200);
  }

  @Test
  void aHeapThatIsResidentAlreadyIsNotCountedTwice(@TempDir Path root) throws IOException {
    write(root, "proc/self/cgroup", "0::/\n");
    write(root, "proc/self/status", "RssAnon:\t " + 8300 * 1024 + " kB\n");
    write(root, "sys/fs/cgroup/memory.max", 9000 * MIB + "\n");
    write(root, "sys/fs/cgroup/memory.stat", "anon " + 8300 * MIB + "\n");
    assertThat(ProcessLimits.read(root, 8192 * MIB).cgroupSpareBytes())
        .isEqualTo((700 - 384) * MIB);
  }

  private static void write(Path root, String file, String text) throws IOException {
    Files.createDirectories(root.resolve(file).getParent());
    Files.writeString(root.resolve(file), text);
  }
}
