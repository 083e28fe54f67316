package io.rdmashuffle.mapreduce;

import static io.rdmashuffle.mapreduce.MapFiles.JOB;
import static io.rdmashuffle.mapreduce.MapFiles.secretOf;
import static io.rdmashuffle.testing.ColdReads.BLOCK_BYTES;
import static io.rdmashuffle.testing.ColdReads.PARTITIONS;
import static io.rdmashuffle.testing.Fabric.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmashuffle.testing.ColdReads;
import io.rdmashuffle.testing.Fabric;
import io.rdmashuffle.testing.Isolation;
import io.rdmashuffle.testing.Isolation.Tenant;
import io.rdmashuffle.testing.Node;
import io.rdmashuffle.testing.TestDevice;
import io.rdmashuffle.transport.api.Credentials;
import io.rdmashuffle.transport.api.Status;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URL;
import java.net.URLConnection;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import javax.crypto.SecretKey;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.IndexRecord;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.SpillRecord;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.TypeConverter;
import org.apache.hadoop.mapreduce.security.SecureShuffleUtils;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.server.api.ApplicationTerminationContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Whom the handler serves, and what. */
@Tag("simulated")
class HandlerTest {
  private static final JobID OTHER_JOB = JobID.forName("job_1_0002");
  private static final TaskAttemptID MAP = TaskAttemptID.forName("attempt_1_0001_m_000000_0");
  private static final byte[] SEGMENTS = "the first segment|the second".getBytes(UTF_8);

  private Fabric fabric;
  private HandlerHost host;

  @BeforeEach
  void start() throws IOException {
    assertThat(TestDevice.isInPrivateNetwork()).isTrue();
    fabric = new Fabric("default");
    Path output =
        Files.createDirectories(
            fabric
                .outputs
                .folder()
                .resolve("usercache/user/appcache/application_1_0001/output/" + MAP));
    Files.write(output.resolve("file.out"), SEGMENTS);
    SpillRecord index = new SpillRecord(2);
    index.putIndex(new IndexRecord(0, 14, 18), 0);
    index.putIndex(new IndexRecord(18, 6, 10), 1);
    index.writeToFile(new org.apache.hadoop.fs.Path(output + "/file.out.index"), new JobConf());
    host = new HandlerHost(fabric.outputs.folder().toString(), new RdmaShuffleHandler());
    host.addJob(JOB);
    host.addJob(OTHER_JOB);
  }

  @AfterEach
  void nothingIsLeft() throws IOException {
    host.close();
    fabric.close();
    UserGroupInformation.reset();
  }

  private byte[] ask(JobID job, SecretKey secret) throws IOException {
    return new EndpointQuestion(job, new ShufflePort(secret, Fabric.PATIENCE))
        .ask(host.address())
        .orElseThrow();
  }

  private Tenant tenant(JobID job) throws IOException {
    return new Tenant(
        new Credentials(JobOutputs.applicationOf(job), secretOf(job).getEncoded()),
        ask(job, secretOf(job)));
  }

  private static ReducerTransport secondReducer() {
    return new ReducerTransport(
        Node.settings(),
        new JobConf(),
        TaskAttemptID.forName("attempt_1_0001_r_000001_0"),
        secretOf(JOB));
  }

  private byte[] read(ReducerTransport reducer, int kind) throws IOException {
    try (SegmentStreams streams =
        reducer.fetch(reducer.endpointOf(host.address()).orElseThrow(), kind, List.of(MAP))) {
      return streams.get(0).readAllBytes();
    }
  }

  @Test
  void aJobThatHoldsAnothersAddressAndKeyCannotReadItsOutput() throws IOException {
    Isolation.check(tenant(JOB), 0, ByteBuffer.wrap(SEGMENTS), tenant(OTHER_JOB));
  }

  @Test
  void aReleasedReducersQuestionIsAnswered() throws IOException {
    URLConnection http =
        URI.create("http://" + host.address() + ReleasedTest.QUESTION_PATH)
            .toURL()
            .openConnection();
    http.setRequestProperty("UrlHash", ReleasedTest.QUESTION_URL_HASH);
    try (InputStream answer = http.getInputStream()) {
      // Format 1, then 127.0.0.1, a port and an incarnation.
      assertThat(answer.readAllBytes()).startsWith(1, 4, 127, 0, 0, 1).hasSize(18);
    }
  }

  @Test
  void aWrongSecretAndAnUnknownJobAreRefusedAndCostNothing() {
    assertThatThrownBy(() -> ask(JOB, secretOf(OTHER_JOB)))
        .isInstanceOf(ShufflePort.RefusedException.class);
    JobID unknown = JobID.forName("job_1_0003");
    assertThatThrownBy(() -> ask(unknown, secretOf(unknown)))
        .isInstanceOf(ShufflePort.RefusedException.class);
    assertThat(TestDevice.heldResources()).isEmpty();
  }

  @Test
  void onlyAWellFormedReportUnderTheJobsSecretIsCounted() throws IOException {
    ShufflePort stranger = new ShufflePort(secretOf(OTHER_JOB), Fabric.PATIENCE);
    assertThatThrownBy(() -> stranger.get(host.address(), "/rdma-served/job_1_0001/100/10"))
        .isInstanceOf(ShufflePort.RefusedException.class);
    ShufflePort port = new ShufflePort(secretOf(JOB), Fabric.PATIENCE);
    for (String counts : List.of("-1/1", "1/9999999999", "1", "1/1/1")) {
      assertThat(port.get(host.address(), "/rdma-served/job_1_0001/" + counts)).isEmpty();
    }
    assertThat(port.get(host.address(), "/rdma-served/job_1_0001/7/2")).isPresent();
    assertThat(host.metrics())
        .containsEntry("ShuffleOutputBytes", 7L)
        .containsEntry("ShuffleOutputsOK", 2L);
  }

  @Test
  void theEndOfAJobReleasesEverything() throws IOException {
    try (ReducerTransport reducer = secondReducer()) {
      assertThat(read(reducer, JobOutputs.SEGMENTS)).asString().isEqualTo("the second");
    }
    assertThat(TestDevice.heldResources()).isNotEmpty();
    host.handler.stopApplication(
        new ApplicationTerminationContext(TypeConverter.toYarn(JOB).getAppId()));
    eventually(() -> assertThat(TestDevice.heldResources()).isEmpty());
  }

  @Test
  void filesThatCannotBeRegisteredArePushedByTheSameIndex() throws IOException {
    try (ReducerTransport reducer = secondReducer()) {
      // Both ends register their buffers before the fault.
      tenant(JOB);
      assertThat(reducer.status()).isInstanceOf(Status.Up.class);
      TestDevice.control("fault", "call=ibv_reg_mr_iova2,errno=EFAULT");
      assertThat(read(reducer, JobOutputs.SEGMENTS)).asString().isEqualTo("the second");
      assertThat(ByteBuffer.wrap(read(reducer, JobOutputs.INDEX_ROWS)).getLong(Long.BYTES))
          .isEqualTo(6);
      assertThat(TestDevice.status()).containsEntry("reads", 0L);
    }
  }

  @Test
  void coldSegmentsAreReadAheadForHttp() throws Exception {
    Path output =
        fabric.outputs.folder().resolve("usercache/user/appcache/application_1_0001/output/" + MAP);
    byte[] data = new byte[PARTITIONS * BLOCK_BYTES];
    new Random(1).nextBytes(data);
    Files.write(output.resolve("file.out"), data);
    SpillRecord index = new SpillRecord(PARTITIONS);
    for (int reducer = 0; reducer < PARTITIONS; reducer++) {
      index.putIndex(new IndexRecord((long) reducer * BLOCK_BYTES, 1, BLOCK_BYTES), reducer);
    }
    index.writeToFile(new org.apache.hadoop.fs.Path(output + "/file.out.index"), new JobConf());
    ColdReads.checkThatExtentsAreRead(
        output.resolve("file.out"),
        reducer -> {
          URL url =
              URI.create(
                      "http://%s/mapOutput?job=%s&reduce=%d&map=%s"
                          .formatted(host.address(), JOB, reducer, MAP))
                  .toURL();
          URLConnection http = url.openConnection();
          http.setRequestProperty(
              "UrlHash",
              SecureShuffleUtils.hashFromString(
                  SecureShuffleUtils.buildMsgFrom(url), secretOf(JOB)));
          http.setRequestProperty("name", "mapreduce");
          http.setRequestProperty("version", "1.0.0");
          try (InputStream answer = http.getInputStream()) {
            assertThat(answer.readAllBytes())
                .endsWith(
                    Arrays.copyOfRange(data, reducer * BLOCK_BYTES, (reducer + 1) * BLOCK_BYTES));
          }
        });
  }

  /** ME stands for the files' owner. */
  @ParameterizedTest
  @CsvSource({"ME,true", "stranger,false", "ME@elsewhere,false"})
  void withSecurityOnOnlyTheUsersOwnFilesAreServed(String name, boolean served) throws IOException {
    Path files = fabric.outputs.folder().resolve("usercache/user");
    String user = name.replace("ME", Files.getOwner(files).getName());
    Files.move(files, files.resolveSibling(user));
    host.addJob(JOB, user);
    // Opens the file system while that needs no login.
    host.handler.getAuxiliaryLocalPathHandler().getLocalPathForRead("usercache");
    Configuration secure = new Configuration();
    secure.set("hadoop.security.authentication", "token");
    secure.set("hadoop.security.auth_to_local", "DEFAULT");
    System.setProperty("java.security.krb5.realm", "TEST");
    System.setProperty("java.security.krb5.kdc", "localhost");
    UserGroupInformation.setConfiguration(secure);
    try (ReducerTransport reducer = secondReducer()) {
      if (served) {
        assertThat(read(reducer, JobOutputs.SEGMENTS)).asString().isEqualTo("the second");
      } else {
        assertThatThrownBy(() -> read(reducer, JobOutputs.SEGMENTS))
            .hasMessageContaining("notServed");
      }
    }
  }
}
