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
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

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
    "4096, -1, -1, 256, 3840, ''",
    "96, -1, -1, 48, 48, ''",
    "4096, 64, -1, 24, 24, LimitMEMLOCK",
    "4096, 8, -1, 3, 3, memlock limit is 8 MiB",
    "4096, -1, 200, 25, 25, ''",
    "4096, -1, 0, 1, 0, ''"
  })
  void derivedSizesFitTheTightestLimitAndOnlyAMemlockLimitGetsAdvice(
      long allowance, long memlock, long cgroup, long pool, long budget, String advice)
      throws UnavailableException {
    MemoryPlan plan = plan(allowance, memlock, cgroup);
    assertThat(List.of(plan.poolBytes(), plan.pinBudgetBytes()))
        .containsExactly(pool * MIB, budget * MIB);
    assertThat(plan.advice()).contains(advice).matches(text -> text.isEmpty() == advice.isEmpty());
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      value = {
        "port=0                              |  48 |  48 |  48 | ",
        "maxPinnedMemory=100m                |  48 | 100 | 100 | ",
        "maxPinnedMemory=4g                  |  48 | 152 | 152 | test.maxPinnedMemory is cut from 4"
            + " GiB to 152 MiB",
        "bufferPoolSize=1g                   | 200 |   0 |   0 | test.bufferPoolSize is cut from 1"
            + " GiB to 200 MiB",
        "useOdp=true                         |  48 |  48 |  48 | test.useOdp maps at most 48 MiB",
        "useOdp=true maxPinnedMemory=100m    |  48 | 100 | 100 | test.useOdp maps at most 100 MiB"
      })
  void aContainerIsNeverAskedToHoldMoreThanItHasRoomFor(
      String settings, long pool, long pinned, long mapped, String warning)
      throws UnavailableException {
    MemoryPlan plan =
        MemoryPlan.derive(
            Node.settings(settings.split(" ")),
            new Host(InetAddress.getLoopbackAddress(), 96 * MIB, 4)
                .in(new Host.Container(200 * MIB, "overhead")),
            new ProcessLimits(ProcessLimits.NONE, ProcessLimits.NONE));

    assertThat(List.of(plan.poolBytes(), plan.pinBudgetBytes(), plan.mapBudgetBytes()))
        .containsExactly(pool * MIB, pinned * MIB, mapped * MIB);
    assertThat(plan.cuts())
        .hasSize(warning == null ? 0 : 1)
        .allSatisfy(cut -> assertThat(cut).contains(warning, "aise overhead"));
  }

  /** As Spark on YARN: a quarter of the overhead by default, and at most what the JVM leaves. */
  private static Host hostWithOverhead(long mib) {
    return new Host(InetAddress.getLoopbackAddress(), mib * MIB / 4, 4)
        .in(new Host.Container((mib - 288) * MIB, "overhead"));
  }

  @ParameterizedTest
  @ValueSource(longs = {60, 150, 1000, 20_000})
  void followingTheAdviceGivesTheBudgetThatWasWanted(long wantedMib) throws UnavailableException {
    ProcessLimits none = new ProcessLimits(ProcessLimits.NONE, ProcessLimits.NONE);
    String advice =
        MemoryPlan.adviceFor(wantedMib * MIB, Node.settings(), hostWithOverhead(384), none);
    Matcher words =
        Pattern.compile("Set test.(\\S+)\\.(?: Raise overhead by (\\d+)m\\.)?").matcher(advice);
    assertThat(words.matches()).as(advice).isTrue();
    long more = words.group(2) == null ? 0 : Long.parseLong(words.group(2));

    MemoryPlan plan =
        MemoryPlan.derive(Node.settings(words.group(1)), hostWithOverhead(384 + more), none);

    assertThat(plan.pinBudgetBytes()).isEqualTo(wantedMib * MIB);
    assertThat(plan.cuts()).isEmpty();
  }

  @Test
  void theAdviceNamesAMemlockLimitThatIsInTheWay() {
    assertThat(
            MemoryPlan.adviceFor(
                10 * MIB,
                Node.settings(),
                hostWithOverhead(384),
                new ProcessLimits(8 * MIB, ProcessLimits.NONE)))
        .endsWith("Lift the memlock limit (" + MemoryPlan.RAISE_MEMLOCK + ").");
  }

  @Test
  void theQueuesOfAHundredPeersFitTheCommonMemlockLimit() throws UnavailableException {
    long room = plan(4096, 8, -1).queueBytes();
    QueueDepths depths = new QueueDepths(128, room);
    int first = depths.take(true);
    int requests = first + IntStream.range(1, 200).map(i -> depths.take(i % 2 == 0)).sum();

    assertThat(first).isEqualTo(128);
    assertThat(requests * 256L).as("mlx5's bytes").isLessThan(room);
    assertThat(depths.take(true)).isEqualTo(16);
    depths.giveBack(first);
    assertThat(depths.take(true)).isEqualTo(128);
  }

  @Test
  void aCgroupCutsThemToo() throws UnavailableException {
    MemoryPlan plan = plan(4096, -1, 200, "maxPinnedMemory=4g");

    assertThat(plan.poolBytes() + plan.pinBudgetBytes()).isEqualTo(150 * MIB);
    assertThat(plan.cuts())
        .singleElement()
        .asString()
        .contains("Raise its memory limit by at least 3.9 GiB");
  }

  @Test
  void elsewhereSizesSetByHandBeatEverythingButTheMemlockLimit() throws UnavailableException {
    assertThat(plan(96, -1, -1, "maxPinnedMemory=1g").pinBudgetBytes()).isEqualTo(1024 * MIB);
    assertThat(plan(96, 64, -1, "maxPinnedMemory=1g", "bufferPoolSize=16m").pinBudgetBytes())
        .as("less a quarter for queues")
        .isEqualTo(32 * MIB);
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
