package io.rdmashuffle.mapreduce;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.mapred.IndexRecord;
import org.apache.hadoop.mapred.SpillRecord;
import org.apache.hadoop.mapreduce.TaskType;
import org.apache.hadoop.mapreduce.task.reduce.ShuffleHeader;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** When a reducer starts RDMA. Here the start finds no device, on any machine. */
@Timeout(60)
class LazyStartTest {
  @RegisterExtension final Logs logs = new Logs();

  private MapFiles job;
  private FakeNodeManager host;
  private Reducer reducer;

  @BeforeEach
  void start(@TempDir Path folder) throws IOException {
    job = new MapFiles(folder);
    job.conf.set("mapreduce.shuffle.rdma.interface", "absent0");
    job.write(100);
    host = new FakeNodeManager(200, onlySegment());
    reducer = new Reducer(job, host.address);
  }

  @AfterEach
  void stop() {
    host.close();
  }

  /** As a handler sends it. */
  private byte[] onlySegment() throws IOException {
    IndexRecord row =
        new SpillRecord(new org.apache.hadoop.fs.Path(job.index(0).toString()), job.conf)
            .getIndex(MapFiles.REDUCER);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    String map = MapFiles.attempt(TaskType.MAP, 0).toString();
    new ShuffleHeader(map, row.partLength, row.rawLength, MapFiles.REDUCER)
        .write(new DataOutputStream(bytes));
    bytes.write(Files.readAllBytes(job.data(0)), (int) row.startOffset, (int) row.partLength);
    return bytes.toByteArray();
  }

  @Test
  void aCopyBeginsOverHttpAndCountsWhy() throws Exception {
    reducer.run(new RdmaShuffleConsumer<>());
    assertThat(reducer.bytesBeforeRdma()).isPositive().isEqualTo(reducer.tcpBytes());
    assertThat(host.requests).singleElement().asString().startsWith("GET /mapOutput");
    assertThat(logs.about("Using HTTP")).singleElement().asString().contains("until RDMA has");
  }

  @Test
  void aWaitForMapsStartsRdmaOnceAndLaterBytesHaveTheirOwnReason() throws Exception {
    reducer.lastMapHasEnded =
        () -> reducer.polls > 2 && !logs.about("The start of RDMA took").isEmpty();
    reducer.run(new RdmaShuffleConsumer<>());
    assertThat(logs.about("Starting RDMA")).hasSize(1);
    assertThat(reducer.tcpBytes()).isPositive();
    assertThat(reducer.bytesBeforeRdma()).isZero();
    assertThat(logs.about("Using HTTP for " + host.address + ": RDMA is off")).hasSize(1);
  }

  @Test
  void aStartThatThrowsLeavesTheCopyToHttp() throws Exception {
    job.conf.set("mapreduce.reduce.resource.memory", "much");
    reducer.lastMapHasEnded = () -> !logs.about("its start failed").isEmpty();
    assertThat(reducer.run(new RdmaShuffleConsumer<>()).tcpBytes()).isPositive();
    assertThat(logs.traces()).singleElement().asString().contains("much");
  }

  @Test
  void requiredModeFailsBeforeAnythingIsCopied() {
    job.conf.set("mapreduce.shuffle.rdma.mode", "required");
    assertThatThrownBy(() -> reducer.run(new RdmaShuffleConsumer<>()))
        .hasMessageContaining("mode is required, but this reducer can't use RDMA");
    assertThat(host.requests).isEmpty();
  }
}
