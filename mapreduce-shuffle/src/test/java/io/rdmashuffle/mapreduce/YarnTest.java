package io.rdmashuffle.mapreduce;

import static io.rdmashuffle.testing.Checkout.ROOT;
import static io.rdmashuffle.testing.Fabric.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.testing.Processes;
import io.rdmashuffle.testing.TestDevice;
import io.rdmashuffle.testing.Yarn;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.ShuffleHandler;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.JobCounter;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.apache.hadoop.util.VersionInfo;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Sorts on a real YARN cluster of two NodeManagers, which the last test adds to. {@link
 * ConsumerTest} is the quick counterpart of those tagged full.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class YarnTest {
  /** The first map's segments are too large for the reducers' memory, and stream to disk. */
  private static final int[] ROWS = {120_000, 2000, 1};

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  static Path folder;

  private static Yarn yarn;
  private static SortJob sort;

  private record Traffic(long rdmaBytes, long tcpBytes) {}

  @BeforeAll
  static void startCluster() throws IOException {
    yarn = new Yarn(folder);
    startNode(1, Yarn.JAVA_HOME, RdmaShuffleHandler.class);
    startNode(2, Yarn.JAVA_HOME, RdmaShuffleHandler.class);
    sort = new SortJob(folder, ROWS);
    yarn.awaitNodes();
  }

  private static void startNode(int number, String javaHome, Class<?> handler) throws IOException {
    yarn.startNode(
        number,
        javaHome,
        "yarn.nodemanager.aux-services=mapreduce_shuffle",
        "yarn.nodemanager.aux-services.mapreduce_shuffle.class=" + handler.getName());
  }

  @AfterAll
  static void stopCluster() {
    yarn.close();
  }

  /** Fails unless the result is right, and no fetch or task failed on the way. */
  private static Traffic run(SortJob job, String... settings) throws Exception {
    Configuration conf = new Configuration();
    String java = Yarn.JVM_OPTIONS + " -Xmx400m";
    String environment = "JAVA_HOME=" + Yarn.JAVA_HOME;
    Stream.concat(
            Stream.of(
                "mapreduce.framework.name=yarn",
                "mapreduce.job.reduce.shuffle.consumer.plugin.class="
                    + RdmaShuffleConsumer.class.getName(),
                // Or copies as short as these would not start RDMA.
                "mapreduce.shuffle.rdma.mode=required",
                "mapreduce.application.classpath="
                    + String.join(",", Yarn.classPath())
                    + ","
                    + ROOT
                    + "/mapreduce-shuffle/target/test-classes",
                "yarn.resourcemanager.hostname=localhost",
                "yarn.app.mapreduce.am.staging-dir=" + folder + "/staging",
                "yarn.app.mapreduce.am.resource.mb=1024",
                "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms=200",
                "yarn.app.mapreduce.am.command-opts=" + java,
                "yarn.app.mapreduce.am.env=" + environment,
                "mapreduce.map.java.opts=" + java,
                "mapreduce.map.env=" + environment,
                "mapreduce.map.memory.mb=1024",
                "mapreduce.reduce.java.opts=" + java,
                // MapReduce sets its own library path, which would hide the simulated device.
                "mapreduce.reduce.env="
                    + environment
                    + ",LD_LIBRARY_PATH="
                    + System.getenv().getOrDefault("LD_LIBRARY_PATH", "."),
                "mapreduce.reduce.memory.mb=1024",
                "mapreduce.reduce.shuffle.memory.limit.percent=0.01",
                "mapreduce.job.reduce.slowstart.completedmaps=1",
                "mapreduce.map.speculative=false",
                "mapreduce.reduce.speculative=false",
                "mapreduce.map.maxattempts=1",
                "mapreduce.reduce.maxattempts=1",
                "mapreduce.client.completion.pollinterval=200"),
            Stream.of(settings))
        .map(word -> word.split("=", 2))
        .forEach(pair -> conf.set(pair[0], pair[1]));
    Counters counters = job.run(conf);
    assertThat(counters.findCounter(TaskCounter.FAILED_SHUFFLE).getValue()).isZero();
    assertThat(counters.getGroup("Shuffle Errors"))
        .isNotEmpty()
        .allMatch(errors -> errors.getValue() == 0);
    assertThat(counters.findCounter(JobCounter.TOTAL_LAUNCHED_MAPS).getValue() * 2)
        .isEqualTo(counters.findCounter(TaskCounter.SHUFFLED_MAPS).getValue());
    Traffic traffic =
        new Traffic(
            counters.findCounter("RdmaShuffle", "RDMA_BYTES_READ").getValue(),
            counters.findCounter("RdmaShuffle", "TCP_BYTES_READ").getValue());
    if (conf.get("mapreduce.job.reduce.shuffle.consumer.plugin.class").contains("Rdma")) {
      assertThat(traffic.rdmaBytes + traffic.tcpBytes)
          .isPositive()
          .isEqualTo(counters.findCounter(TaskCounter.REDUCE_SHUFFLE_BYTES).getValue());
    }
    return traffic;
  }

  @Test
  @Order(1)
  @Tag("yarn")
  @Tag("soft-roce")
  void allBytesGoOverRdmaAndBothNodesReleaseTheJob() throws Exception {
    Traffic traffic = run(sort);
    assertThat(traffic.tcpBytes).isZero();
    eventually(
        () ->
            assertThat(
                    yarn.nodeMetric(1, "ShuffleMetrics", "ShuffleOutputBytes")
                        + yarn.nodeMetric(2, "ShuffleMetrics", "ShuffleOutputBytes"))
                .isEqualTo(traffic.rdmaBytes));
    for (int node : new int[] {1, 2}) {
      eventually(
          () -> assertThat(yarn.nodeLog(node)).contains("RDMA is serving", ": it has ended."));
      assertThat(Processes.heldFiles(yarn.node(node).pid(), "file.out")).isEmpty();
    }
  }

  @Test
  @Tag("unsupported")
  void anUnsupportedHadoopIsNamedAndShufflesAsStock() throws Exception {
    assertThat(yarn.nodeLog(1))
        .containsOnlyOnce(
            "RDMA is off, using HTTP: Hadoop " + VersionInfo.getVersion() + " is not supported");
    assertThat(run(sort, "mapreduce.shuffle.rdma.mode=auto").rdmaBytes).isZero();
  }

  @ParameterizedTest
  @Order(2)
  @Tag("yarn")
  @Tag("full")
  @ValueSource(
      strings = {"mapreduce.map.output.compress", "mapreduce.job.encrypted-intermediate-data"})
  void allBytesGoOverRdmaWith(String setting) throws Exception {
    assertThat(run(sort, setting + "=true").tcpBytes).isZero();
  }

  @Test
  @Order(2)
  @Tag("yarn")
  @Tag("full")
  void aMergeThatRunsOutOfMemoryHalfWayThroughABatchLosesNothing() throws Exception {
    // Three segments overfill the merge's 70% of this memory, and one node holds at least four.
    SortJob job = new SortJob(folder, 8000, 8000, 8000, 8000, 8000, 8000, 8000);
    assertThat(
            run(
                    job,
                    "mapreduce.reduce.memory.totalbytes=1300000",
                    "mapreduce.reduce.shuffle.memory.limit.percent=0.49")
                .tcpBytes)
        .isZero();
  }

  /** Each hits a segment half way. Corruption is caught by the segment's own checksum. */
  @ParameterizedTest
  @Order(3)
  @Tag("yarn")
  @Tag("full")
  @ValueSource(strings = {"completion=RETRY_EXC_ERR,skip=14,count=1", "corrupt,min=50000,count=2"})
  void aFaultMovesItsHostToHttpAndFailsNoShuffle(String fault) throws Exception {
    long firedBefore = TestDevice.status().get("faults_fired");
    TestDevice.control("fault", fault);
    try {
      assertThat(run(sort).tcpBytes).isPositive();
      assertThat(TestDevice.status().get("faults_fired")).isGreaterThan(firedBefore);
    } finally {
      TestDevice.control("heal");
    }
    assertThat(TestDevice.status()).containsEntry("violations", 0L);
  }

  @Test
  @Order(4)
  @Tag("yarn")
  @Tag("full")
  void stockReducersReadFromOurNodes() throws Exception {
    assertThat(
            run(
                sort,
                "mapreduce.job.reduce.shuffle.consumer.plugin.class=org.apache.hadoop.mapreduce.task.reduce.Shuffle"))
        .isEqualTo(new Traffic(0, 0));
  }

  @Test
  @Order(5)
  @Tag("yarn")
  @Tag("full")
  void ourReducersReadFromAStockNodeAndFromOneOnJava17WithoutItsOptions() throws Exception {
    startNode(3, Yarn.JAVA_HOME, ShuffleHandler.class);
    yarn.leaveOutJavaOptions();
    startNode(4, System.getenv("RDMA_JAVA_17"), RdmaShuffleHandler.class);
    yarn.awaitNodes();
    assertThat(yarn.nodeLog(4)).contains("RDMA is off for the shuffle service, using TCP: Java 17");
    // With the application master, these fill every node.
    Traffic traffic = run(new SortJob(folder, 1000, 1000, 1000, 1000, 1000, 1000, 1000));
    assertThat(traffic.rdmaBytes).isPositive();
    assertThat(traffic.tcpBytes).isPositive();
  }
}
