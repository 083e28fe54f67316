package io.rdmashuffle.spark;

import static io.rdmashuffle.testing.Checkout.ROOT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.sum;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rdmashuffle.demo.ExecutorReport;
import io.rdmashuffle.testing.Commands;
import io.rdmashuffle.testing.Fabric;
import io.rdmashuffle.testing.TestDevice;
import io.rdmashuffle.transport.api.Sizes;
import io.rdmashuffle.transport.api.Version;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import javax.management.ObjectName;
import org.apache.commons.io.IOUtils;
import org.apache.spark.SparkConf;
import org.apache.spark.deploy.history.FsHistoryProvider;
import org.apache.spark.deploy.history.HistoryServer;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import scala.Option;

/**
 * What an admin sees of an application in which one of two executors loses its device. Everything
 * is on its usual port, so this needs a private network.
 */
@Tag("watch")
class WatchTest {
  private static final String HISTORY = "http://127.0.0.1:18080/history/";

  @TempDir Path folder;

  @Test
  void theTabTheSinksAndTheHistoryServerAgreeWithTheExecutors() throws Exception {
    EventLog log = new EventLog(Files.createDirectory(folder.resolve("events")));
    String id;
    long rdmaBytes;
    String[] shown;
    try (Prometheus prometheus = new Prometheus(folder);
        Cluster cluster =
            new Cluster(
                log.settingsAnd(
                    "maxPinnedMemory=2m",
                    "connectTimeout=2s",
                    "spark.ui.enabled=true",
                    "spark.metrics.conf=" + ROOT + "/conf/metrics.properties.template"))) {
      id = cluster.spark.sc().applicationId();
      cluster.run(Workload.BLOCKS_TO_DISK).wasAllOnRdma();
      Fabric.eventually(() -> assertThat(prometheus.query("rdma_shuffle_ownReads")).hasSize(1));
      assertThat(prometheus.alerts()).isSubsetOf("RdmaShuffleMostlyPushed");
      runJobsAndLoseADevice(cluster);
      rdmaBytes = ExecutorReport.sum(cluster.executors(), "rdmaBytesRead");
      long tcpBytes = ExecutorReport.sum(cluster.executors(), "tcpBytesRead");

      Fabric.eventually(
          () -> {
            assertThat(prometheus.query("rdma_shuffle_rdmaBytesRead == " + rdmaBytes)).hasSize(1);
            assertThat(prometheus.query("sum(rdma_shuffle_fallbackBytes) == " + tcpBytes))
                .hasSize(1);
            assertThat(prometheus.alerts())
                .containsOnly(
                    "RdmaShuffleExecutorsWithoutRdma",
                    "RdmaShuffleFallsBackToTcp",
                    "RdmaShuffleMostlyPushed");
          });
      prometheus.assertEveryRuleAndPanelHasData();
      ObjectName bean =
          new ObjectName(
              "metrics:name=" + id + ".driver.rdmaShuffleCluster.rdmaBytesRead,type=gauges");
      assertThat(ManagementFactory.getPlatformMBeanServer().getAttribute(bean, "Value"))
          .isEqualTo(rdmaBytes);
      shown =
          new String[] {
            ">RDMA</a>",
            "Version " + Version.NUMBER,
            "sim0",
            "RDMA is off: there is no RDMA device",
            "peerWithoutRdma",
            Sizes.format(tcpBytes),
            "Revenue &lt;by&gt; region",
            "/ 2 MiB",
            " ms<",
            "<rect x="
          };
      assertThat(browse("http://127.0.0.1:4040/rdma/", "rdma-tab")).contains(shown);
    } finally {
      TestDevice.control("heal");
    }
    assertThat(log.summary().get("rdmaBytesRead").longValue()).isEqualTo(rdmaBytes);

    Site site =
        new Site(
            folder,
            "spark.history.fs.logDirectory=" + log.folder(),
            "spark.history.store.path=" + Files.createDirectory(folder.resolve("store")));
    // The second server reads no log, only the store that the first has left.
    for (int start = 0; start < 2; start++) {
      Process server =
          new ProcessBuilder(site.sparkClass(HistoryServer.class.getName())).inheritIO().start();
      try {
        await()
            .atMost(Fabric.PATIENCE)
            .ignoreExceptions()
            .untilAsserted(() -> IOUtils.toString(URI.create(HISTORY + id + "/rdma/"), UTF_8));
        assertThat(browse(HISTORY + id + "/rdma/", "rdma-tab-history")).contains(shown);
      } finally {
        server.destroy();
        server.waitFor();
      }
    }
    String stockSpark =
        Cluster.MODULE + "/target/test-classes:" + Cluster.MODULE + "/target/spark/jars/*";
    assertThat(
            Commands.run(
                System.getProperty("java.home") + "/bin/java",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                stockSpark,
                History.class.getName(),
                log.folder().toString()))
        .containsPattern("completed with [1-9]\\d+ jobs");
  }

  private static void runJobsAndLoseADevice(Cluster cluster) {
    IntStream.range(0, 3).forEach(job -> cluster.run(Workload.BLOCKS_TO_DISK).wasAllOnRdma());
    SparkSession session = Workload.range(cluster.spark, 0).sparkSession();
    Runnable query =
        () -> session.range(0, 300_000, 1, 4).repartition(4, col("id")).agg(sum("id")).head();
    cluster.spark.setJobDescription("Revenue <by> region");
    query.run();
    cluster.spark.setJobDescription("The same, with Spark's writer and reader");
    session.conf().set("spark.shuffle.rdma.writer", "stock");
    session.conf().set("spark.shuffle.rdma.reader", "stock");
    query.run();
    cluster.spark.setJobDescription(null);
    TestDevice.control(
        "fault",
        "call=rdma_create_event_channel,errno=ENODEV,pid=" + cluster.executors().get(1).pid(),
        "failover");
    Fabric.eventually(
        () ->
            assertThat(cluster.run(Workload.BLOCKS_TO_DISK).of("fallbackBytes.peerWithoutRdma"))
                .isPositive());
    cluster.run(Workload.BLOCKS_TO_DISK);
  }

  /** Returns the page as Chromium shows it, and leaves a picture of it in target/. */
  private String browse(String url, String picture) {
    List<String> command =
        new ArrayList<>(
            List.of(
                "chromium",
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--user-data-dir=" + folder.resolve("browser"),
                "--window-size=1280,1900",
                "--screenshot=" + Cluster.MODULE + "/target/" + picture + ".png",
                "--dump-dom",
                url));
    if (System.getProperty("user.name").equals("root")) {
      command.add(1, "--no-sandbox");
    }
    return Commands.run(command.toArray(String[]::new));
  }

  /** Replays a folder of event logs as the history server does, in a JVM without our jar. */
  static final class History {
    public static void main(String[] arguments) {
      FsHistoryProvider provider =
          new FsHistoryProvider(new SparkConf().set("spark.history.fs.logDirectory", arguments[0]));
      provider.start();
      for (int polls = 0; polls < 600 && !provider.getListing().hasNext(); polls++) {
        LockSupport.parkNanos(100_000_000);
      }
      var application = provider.getListing().next();
      int jobs =
          provider
              .getAppUI(application.id(), Option.empty())
              .get()
              .ui()
              .store()
              .jobsList(null)
              .size();
      System.out.println(
          (application.attempts().head().completed() ? "completed" : "running")
              + " with "
              + jobs
              + " jobs");
      System.exit(0);
    }

    private History() {}
  }
}
