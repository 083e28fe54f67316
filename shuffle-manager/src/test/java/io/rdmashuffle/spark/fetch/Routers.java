package io.rdmashuffle.spark.fetch;

import io.netty.buffer.Unpooled;
import io.rdmashuffle.spark.compat.SparkSettings;
import io.rdmashuffle.spark.discovery.ExecutorLocator;
import io.rdmashuffle.spark.discovery.ExecutorRegistry;
import io.rdmashuffle.spark.discovery.ServiceLocator;
import io.rdmashuffle.spark.report.RdmaMetrics;
import io.rdmashuffle.spark.report.RunningTasks;
import io.rdmashuffle.spark.report.TaskCounts;
import io.rdmashuffle.testing.Node;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Incidents;
import io.rdmashuffle.transport.api.Status;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.SparkConf;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.buffer.NettyManagedBuffer;
import org.apache.spark.network.buffer.NioManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.util.MapConfigProvider;
import org.apache.spark.network.util.TransportConf;

/** Wires up a router as an executor does, with one known peer. */
public final class Routers {
  public static final Incidents INCIDENTS = new Incidents((message, cause) -> {});
  public static final TransportConf CONF = new TransportConf("shuffle", MapConfigProvider.EMPTY);

  private Routers() {}

  public static FetchRouter of(
      Node reader,
      RdmaMetrics metrics,
      double verifyFraction,
      String peerId,
      Node peer,
      ServiceLocator services) {
    ExecutorLocator executors = newLocator();
    executors.publish(peerId, peer.up());
    Trust trust = new Trust(verifyFraction);
    return new FetchRouter(
        () -> Optional.of(reader.transport),
        new RouteRule(
            () -> trust.statusGiven(reader.transport.status()),
            anyShuffle -> true,
            executors,
            services),
        trust,
        metrics,
        INCIDENTS,
        CONF);
  }

  public static FetchRouter withNoDevice(RdmaMetrics metrics) {
    Trust trust = new Trust(0);
    Status down = new Status.Down(FallbackReason.NO_DEVICE, "");
    return new FetchRouter(
        Optional::empty,
        new RouteRule(() -> down, anyShuffle -> true, newLocator(), null),
        trust,
        metrics,
        INCIDENTS,
        CONF);
  }

  private static ExecutorLocator newLocator() {
    return new ExecutorLocator(
        new ExecutorRegistry((executorId, why) -> {}), Runnable::run, INCIDENTS);
  }

  /**
   * A stand-in for Spark's TCP client. It fails a block for which the function gives null, or
   * throws.
   */
  public static BlockStoreClient tcp(Function<String, ByteBuffer> blocks) {
    return new BlockStoreClient() {
      @Override
      public void fetchBlocks(
          String host,
          int port,
          String execId,
          String[] ids,
          BlockFetchingListener listener,
          DownloadFileManager unused) {
        for (String id : ids) {
          ByteBuffer bytes;
          try {
            bytes = blocks.apply(id);
          } catch (Exception | OutOfMemoryError e) {
            listener.onBlockFetchFailure(id, e);
            continue;
          }
          if (bytes == null) {
            listener.onBlockFetchFailure(id, new IOException("connection refused"));
            continue;
          }
          ManagedBuffer block = new NettyManagedBuffer(Unpooled.wrappedBuffer(bytes));
          listener.onBlockFetchSuccess(id, block);
          block.release();
        }
      }

      @Override
      public void close() {}
    };
  }

  /** What Spark's reader fetches through. */
  public static BlockStoreClient client(
      FetchRouter router, BlockStoreClient tcp, RdmaMetrics metrics) {
    SharedClient.Started started =
        new SharedClient.Started(
            router,
            new RunningTasks(metrics, INCIDENTS),
            SparkSettings.read(new SparkConf(false)).orElseThrow(),
            anyShuffle -> true);
    return new SharedClient(tcp, () -> Optional.of(started));
  }

  /** A block that RDMA brought as {@code received}, and that TCP would bring as {@code stored}. */
  public static RdmaBlock block(byte[] received, byte[] stored, Trust trust) {
    FetchCall call =
        new FetchCall(
            tcp(unused -> stored == null ? null : ByteBuffer.wrap(stored)),
            "host",
            1,
            "1",
            List.of(new NamedBlock("shuffle_0_0_0", null)),
            null,
            null,
            null);
    return new RdmaBlock(
        call,
        0,
        new NioManagedBuffer(ByteBuffer.wrap(received)),
        trust,
        new TaskCounts(new RdmaMetrics(Optional::empty, INCIDENTS)));
  }
}
