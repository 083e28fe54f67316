package io.rdmashuffle.mapreduce;

import static io.rdmashuffle.testing.Fabric.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmashuffle.testing.Fabric;
import io.rdmashuffle.testing.TestDevice;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.ChecksumException;
import org.apache.hadoop.mapred.ShuffleHandler;
import org.apache.hadoop.mapreduce.security.TokenCache;
import org.apache.hadoop.mapreduce.task.reduce.Shuffle;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Whole shuffles between handlers and a consumer in one process. */
@Tag("simulated")
@Timeout(120)
class ConsumerTest {
  private static final String MODE = "mapreduce.shuffle.rdma.mode";

  @RegisterExtension final Logs logs = new Logs();

  private final List<HandlerHost> hosts = new ArrayList<>();
  private Fabric fabric;
  private MapFiles job;
  private HandlerHost ours;

  @BeforeEach
  void start() throws IOException {
    assertThat(TestDevice.isInPrivateNetwork()).isTrue();
    fabric = new Fabric("default");
    job = new MapFiles(fabric.outputs.folder());
    // Or copies as short as these would not start RDMA.
    job.conf.set(MODE, "required");
    // Room beside this process's heap, as a real reducer has.
    job.conf.setLong("mapreduce.reduce.memory.mb", (Runtime.getRuntime().maxMemory() >> 20) + 512);
    // Segments over 100 kB stream to disk.
    job.conf.setLong("mapreduce.reduce.memory.totalbytes", 1_000_000);
    job.conf.setFloat("mapreduce.reduce.shuffle.memory.limit.percent", 0.15f);
    ours = host(new RdmaShuffleHandler());
  }

  @AfterEach
  void nothingIsLeft() throws IOException {
    hosts.forEach(HandlerHost::close);
    fabric.close();
    UserGroupInformation.reset();
  }

  private HandlerHost host(ShuffleHandler handler) throws IOException {
    HandlerHost host = new HandlerHost(job.folder.toString(), handler);
    hosts.add(host);
    host.addJob(MapFiles.JOB);
    return host;
  }

  private Reducer shuffleFrom(String... addresses) throws Exception {
    Reducer reducer = new Reducer(job, addresses).run(new RdmaShuffleConsumer<>());
    assertThat(reducer.rdmaBytes() + reducer.tcpBytes())
        .isPositive()
        .isEqualTo(reducer.shuffledBytes());
    return reducer;
  }

  /** In the default mode, with a last map that ends only after the start of RDMA. */
  private Reducer shuffleWithALateMap() throws Exception {
    job.conf.unset(MODE);
    Reducer reducer = new Reducer(job, ours.address());
    reducer.lastMapHasEnded = () -> !logs.about("The start of RDMA took").isEmpty();
    return reducer.run(new RdmaShuffleConsumer<>());
  }

  private String reasonFor(HandlerHost host) throws IOException {
    List<String> lines = logs.about("Using HTTP for " + host.address() + ":");
    assertThat(lines).hasSize(1);
    return lines.get(0);
  }

  @ParameterizedTest
  @CsvSource({"false,false", "true,false", "false,true", "true,true"})
  void allBytesGoOverRdmaAndTheHostCountsThem(boolean compressed, boolean encrypted)
      throws Exception {
    job.conf.setCompressMapOutput(compressed);
    job.conf.setBoolean("mapreduce.job.encrypted-intermediate-data", encrypted);
    Credentials spillKey = new Credentials();
    TokenCache.setEncryptedSpillKey(new byte[16], spillKey);
    UserGroupInformation.getCurrentUser().addCredentials(spillKey);
    job.write(5000, 100, 1, 0);
    Reducer reducer = shuffleFrom(ours.address());
    assertThat(reducer.tcpBytes()).isZero();
    assertThat(reducer.rdmaBytes() < 100L * job.keys.size()).isEqualTo(compressed);

    // The host's metrics are what a stock reducer leaves on a stock host.
    HandlerHost stock = host(new ShuffleHandler());
    new Reducer(job, stock.address()).run(new Shuffle<>());
    eventually(
        () ->
            assertThat(ours.metrics())
                .containsAllEntriesOf(
                    Map.of(
                        "ShuffleOutputBytes", stock.metrics().get("ShuffleOutputBytes"),
                        "ShuffleOutputsOK", 1L,
                        "ShuffleConnections", 0L)));
    assertThat(logs.warnings()).isEmpty();
  }

  @Test
  void aReducerThatWaitsForMapsMovesFromHttpToRdma() throws Exception {
    job.write(100, 100);
    Reducer reducer = shuffleWithALateMap();
    assertThat(List.of(reducer.rdmaBytes(), reducer.tcpBytes(), reducer.bytesBeforeRdma()))
        .containsOnly(reducer.shuffledBytes() / 2);
    assertThat(logs.warnings()).isEmpty();
  }

  @Test
  void aMergeThatRunsOutOfMemoryHalfWayThroughABatchLosesNothing() throws Exception {
    // One batch, of three times the merge's memory.
    job.write(IntStream.generate(() -> 900).limit(24).toArray());
    Reducer reducer = shuffleFrom(ours.address());
    assertThat(reducer.tcpBytes()).isZero();
    assertThat(reducer.counter("merged").getValue()).isPositive();
  }

  /**
   * Bits flip in a segment, in the reply that locates it, in its index row's raw length, and in a
   * request.
   */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "completion=RETRY_EXC_ERR,skip=6,count=1",
        "corrupt,min=50000,count=1",
        "corrupt,count=1",
        "corrupt,min=24,max=24,count=1,seed=26",
        "garble,count=1"
      })
  void aFaultMovesItsHostToHttpAndFailsNoShuffle(String fault) throws Exception {
    job.write(20_000, 100);
    TestDevice.control("fault", fault);
    assertThat(shuffleFrom(ours.address()).tcpBytes()).isPositive();
    assertThat(TestDevice.status()).containsEntry("faults_fired", 1L);
    assertThat(reasonFor(ours)).contains("a copy over RDMA failed");
    assertThat(logs.traces()).hasSize(1);
  }

  @Test
  void aPoolThatTheContainerCannotHoldIsCutAndAServicesPinsAreIgnored() throws Exception {
    job.write(100);
    job.conf.set("mapreduce.shuffle.rdma.bufferPoolSize", "1g");
    job.conf.set("mapreduce.shuffle.rdma.maxPinnedMemory", "8g");

    assertThat(shuffleFrom(ours.address()).tcpBytes()).isZero();

    assertThat(logs.warnings())
        .singleElement()
        .asString()
        .contains("bufferPoolSize is cut from 1 GiB to ", "Raise mapreduce.reduce.memory.mb");
  }

  @Test
  void aReducerWithoutRdmaSaysSoForEachHost() throws Exception {
    job.write(100);
    job.conf.set("mapreduce.shuffle.rdma.interface", "absent0");
    assertThat(shuffleWithALateMap().rdmaBytes()).isZero();
    assertThat(reasonFor(ours)).contains("RDMA is off on this reducer (noDevice)");
    assertThat(logs.warnings()).singleElement().asString().contains("rdma.interface");
  }

  @Test
  void aDamagedIndexIsLeftToHadoopToReport() throws Exception {
    job.write(100);
    byte[] index = Files.readAllBytes(job.index(0));
    // In another reducer's row, so only the checksum can tell.
    index[15] ^= 1;
    Files.write(job.index(0), index);
    Reducer reducer = new Reducer(job, ours.address());
    assertThatThrownBy(() -> reducer.run(new RdmaShuffleConsumer<>()))
        .hasRootCauseMessage("Exceeded MAX_FAILED_UNIQUE_FETCHES; bailing-out.");
    assertThat(reducer.shuffledBytes()).isZero();
    assertThat(logs.traces()).anyMatch(trace -> trace.getCause() instanceof ChecksumException);
  }

  @Test
  void aHandlerThatDoesNotKnowReportsIgnoresThemSilently() throws Exception {
    String report = new ServedReport(MapFiles.JOB.toString(), 1, 1).path();
    ShufflePort port = new ShufflePort(MapFiles.SECRET, Fabric.PATIENCE);
    assertThat(port.get(host(new ShuffleHandler()).address(), report)).isEmpty();
    assertThat(logs.warnings()).isEmpty();
  }

  @Test
  void stockReducersReadFromOurHandler() throws Exception {
    job.write(100, 100);
    assertThat(new Reducer(job, ours.address()).run(new Shuffle<>()).shuffledBytes()).isPositive();
    assertThat(logs.warnings()).isEmpty();
  }

  @Test
  void ourReducersReadFromAStockHandlerBesideOurs() throws Exception {
    job.write(100, 100, 100, 100);
    HandlerHost stock = host(new ShuffleHandler());
    Reducer reducer = shuffleFrom(ours.address(), stock.address());
    assertThat(reducer.rdmaBytes()).isEqualTo(reducer.tcpBytes());
    assertThat(reducer.bytesBeforeRdma()).isZero();
    assertThat(reasonFor(stock)).contains("Hadoop's own shuffle handler");
    assertThat(logs.warnings()).isEmpty();
  }
}
