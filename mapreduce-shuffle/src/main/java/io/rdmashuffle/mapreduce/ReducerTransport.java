package io.rdmashuffle.mapreduce;

import io.rdmashuffle.transport.RdmaTransport;
import io.rdmashuffle.transport.api.BlockReceiver;
import io.rdmashuffle.transport.api.Cards;
import io.rdmashuffle.transport.api.Chunk;
import io.rdmashuffle.transport.api.Credentials;
import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Host;
import io.rdmashuffle.transport.api.MapOutputStore;
import io.rdmashuffle.transport.api.Settings;
import io.rdmashuffle.transport.api.Sizes;
import io.rdmashuffle.transport.api.Status;
import io.rdmashuffle.transport.api.TransportListener;
import io.rdmashuffle.transport.api.Version;
import java.util.List;
import java.util.Optional;
import javax.crypto.SecretKey;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One reducer's transport, and what its fetchers know of each host. For any thread. */
final class ReducerTransport implements TransportListener, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ReducerTransport.class);

  /**
   * Enough for each fetcher's window. A reducer is short-lived, and pinning more would delay it.
   */
  private static final long MAX_ALLOWANCE_BYTES = 32 << 20;

  private final int reducer;
  private final RdmaTransport transport;
  private final HostRoutes routes;
  private final ReportSender reports;
  private volatile boolean expectsCard;

  /** Returns once RDMA is up or down, which takes a new JVM a while. */
  ReducerTransport(Settings settings, JobConf conf, TaskAttemptID reduce, SecretKey secret) {
    reducer = reduce.getTaskID().getId();
    expectsCard = Cards.areExpected(settings);
    routes =
        new HostRoutes(
            new EndpointQuestion(
                reduce.getJobID(), new ShufflePort(secret, settings.connectTimeout())));
    ReducerContainer container = ReducerContainer.of(conf, Runtime.getRuntime().maxMemory());
    transport =
        RdmaTransport.start(
            settings.servingNothing(),
            new Host(Host.ownAddress(), Math.min(MAX_ALLOWANCE_BYTES, container.spareBytes()), 1)
                .in(new Host.Container(container.spareBytes(), container.sizeKey())),
            new Credentials(JobOutputs.applicationOf(reduce.getJobID()), secret.getEncoded()),
            MapOutputStore.EMPTY,
            this);
    reports = new ReportSender(reduce.getJobID(), secret);
  }

  Status status() {
    return transport.status();
  }

  /** Empty if that host must be read over HTTP. May block. */
  Optional<Endpoint> endpointOf(String host) {
    if (status() instanceof Status.Down down) {
      routes.skip(host, down);
      return Optional.empty();
    }
    return routes.endpointOf(host);
  }

  SegmentStreams fetch(Endpoint peer, int kind, List<TaskAttemptID> maps) {
    return new SegmentStreams(
        transport, peer, JobOutputs.request(kind, maps, reducer, reducer + 1));
  }

  /** Asks for no bytes, so that the host registers these outputs while we copy others. */
  void announce(Endpoint peer, List<TaskAttemptID> maps) {
    BlockReceiver nobody =
        new BlockReceiver() {
          @Override
          public void onChunk(int block, Chunk chunk) {}

          @Override
          public void onFailure(int[] blocks, FallbackReason reason) {}
        };
    transport.fetch(
        peer,
        JobOutputs.request(JobOutputs.SEGMENTS, maps, reducer, reducer),
        nobody,
        Runnable::run);
  }

  void reportRound(String host, long bytes) {
    reports.addRound(host, bytes);
  }

  void moveToHttp(String host, Throwable cause) {
    routes.moveToHttp(host, cause);
  }

  @Override
  public void onStatus(Status status) {
    if (status instanceof Status.Up up) {
      expectsCard = true;
      LOG.info(
          "RDMA is on for reducer {}: device {} at {}, {} of buffers. This is RDMA Shuffle {}.",
          reducer,
          up.device(),
          up.endpoint(),
          Sizes.format(up.poolBytes()),
          Version.NUMBER);
    } else if (status instanceof Status.Down down && !expectsCard) {
      LOG.info(
          "RDMA is off on reducer {}, using HTTP: its host has no RDMA card ({}). This is RDMA"
              + " Shuffle {}.",
          reducer,
          down.reason().label(),
          Version.NUMBER);
    } else if (status instanceof Status.Down down) {
      LOG.warn(
          "RDMA is off on reducer {}, using HTTP: {} This is RDMA Shuffle {}.",
          reducer,
          down.explanation(),
          Version.NUMBER);
    }
  }

  @Override
  public void onFault(Endpoint peer, FallbackReason reason, String explanation) {
    LOG.warn("RDMA to {} failed: {}.", peer, explanation);
  }

  @Override
  public void onWarning(String message, @Nullable Throwable cause) {
    LOG.warn(message, cause);
  }

  @Override
  public void close() {
    reports.finish();
    transport.close();
    reports.await();
  }
}
