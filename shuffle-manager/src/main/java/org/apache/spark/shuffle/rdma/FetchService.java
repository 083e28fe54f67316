package org.apache.spark.shuffle.rdma;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBufAllocator;
import io.rdmashuffle.transport.RdmaTransport;
import io.rdmashuffle.transport.Threads;
import io.rdmashuffle.transport.api.BlockRequest;
import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Status;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.util.NettyUtils;
import org.apache.spark.network.util.TransportConf;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends each request to its executor over RDMA, else to that one's shuffle service, else over TCP.
 * It owns the threads that finish them. One per executor.
 */
final class FetchService implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(FetchService.class);
  private static final int DELIVERY_THREADS =
      Math.max(1, Math.min(4, Runtime.getRuntime().availableProcessors() / 4));

  private static final Set<FallbackReason> PEER_FAULTS =
      Set.of(
          FallbackReason.REFUSED,
          FallbackReason.CONNECT_FAILED,
          FallbackReason.CONNECTION_LOST,
          FallbackReason.TIMEOUT);

  final RdmaMetrics metrics;
  final TransportConf transportConf;

  /** Spark's own, so that what we copy out takes the memory that stock Spark's blocks would. */
  final ByteBufAllocator allocator;

  private final @Nullable RdmaTransport transport;
  private final Status firstStatus;
  private final Peers peers;
  private final @Nullable Services services;
  private final double verifyFraction;
  private final ExecutorService memoryDelivery = Threads.pool("rdma-deliver", DELIVERY_THREADS);
  private final ExecutorService diskDelivery = Threads.pool("rdma-download", 4);
  private final ExecutorService tcpThreads = Threads.pool("rdma-fallback", 8);
  private final Map<String, CompletableFuture<?>> lastTcpCallByPeer = new ConcurrentHashMap<>();
  private final AtomicBoolean distrusted = new AtomicBoolean();

  /** With no transport, {@code firstStatus} says why. */
  FetchService(
      @Nullable RdmaTransport transport,
      Status firstStatus,
      Peers peers,
      @Nullable Services services,
      RdmaMetrics metrics,
      double verifyFraction,
      TransportConf transportConf) {
    this.transport = transport;
    this.firstStatus = firstStatus;
    this.peers = peers;
    this.services = services;
    this.metrics = metrics;
    this.verifyFraction = verifyFraction;
    this.transportConf = transportConf;
    allocator =
        NettyUtils.getSharedPooledByteBufAllocator(
            transportConf.preferDirectBufsForSharedByteBufAllocators(), false);
  }

  /** Runs on the task's thread, where Spark expects to wait for TCP to connect. */
  void fetch(SparkRequest request, boolean isRepeat) {
    FallbackReason reason = tryRdma(request, isRepeat);
    if (reason != null) {
      fallBack(request, reason);
    }
  }

  /** Returns why not, or null once the request is under way. */
  private @Nullable FallbackReason tryRdma(SparkRequest request, boolean isRepeat) {
    if ((transport == null ? firstStatus : transport.status()) instanceof Status.Down down) {
      return down.reason();
    }
    if (isDistrusted()) {
      return FallbackReason.VERIFY_MISMATCH;
    }
    if (isRepeat) {
      return FallbackReason.REPEATED_REQUEST;
    }
    BlockRequest blocks = BlockIds.parse(request.blockIds());
    if (blocks == null) {
      return FallbackReason.NOT_SERVED;
    }
    Optional<Endpoint> peer = peers.endpointOf(request.executorId());
    if (peer.isEmpty()) {
      peers.doubt();
      return tryService(request, blocks) ? null : FallbackReason.PEER_WITHOUT_RDMA;
    }
    start(peer.get(), blocks, request, this::afterExecutorFailed);
    return null;
  }

  /** Says whether the executor's shuffle service has taken the request. May block. */
  private boolean tryService(SparkRequest request, BlockRequest parsed) {
    if (services == null) {
      return false;
    }
    BlockRequest blocks = ServiceOutputs.onExecutor(request.executorId(), parsed);
    if (blocks == null) {
      return false;
    }
    Optional<Endpoint> service = services.endpointFor(request);
    service.ifPresent(endpoint -> start(endpoint, blocks, request, this::afterServiceFailed));
    return service.isPresent();
  }

  private void start(
      Endpoint peer,
      BlockRequest blocks,
      SparkRequest request,
      BiConsumer<SparkRequest, FallbackReason> fallBack) {
    requireNonNull(transport)
        .fetch(
            peer,
            blocks,
            new RdmaFetch(this, request, fallBack),
            request.downloads() == null ? memoryDelivery : diskDelivery);
  }

  private void afterExecutorFailed(SparkRequest rest, FallbackReason reason) {
    if (reason != FallbackReason.NOT_SERVED && reason != FallbackReason.VERIFY_MISMATCH) {
      peers.doubt();
    }
    inTurn(
        rest,
        rest.listener()::onBlockFetchFailure,
        () -> {
          if (services == null
              || !PEER_FAULTS.contains(reason)
              || !tryService(rest, requireNonNull(BlockIds.parse(rest.blockIds())))) {
            fallBack(rest, reason);
          }
        });
  }

  private void afterServiceFailed(SparkRequest rest, FallbackReason reason) {
    if (PEER_FAULTS.contains(reason)) {
      requireNonNull(services).doubt(rest);
    }
    inTurn(rest, rest.listener()::onBlockFetchFailure, () -> fallBack(rest, reason));
  }

  /** Blocks while Spark connects. */
  private void fallBack(SparkRequest request, FallbackReason reason) {
    request.fetchOverTcp(
        countingDelivery(request, reason), request.listener()::onBlockFetchFailure);
  }

  BiConsumer<String, ManagedBuffer> countingDelivery(SparkRequest request, FallbackReason reason) {
    return (id, block) -> {
      metrics.countTcp(block.size(), reason);
      request.listener().onBlockFetchSuccess(id, block);
    };
  }

  /** Calls for one peer run in turn, so that connecting to a dead one holds only one thread. */
  void inTurn(SparkRequest request, BiConsumer<String, Throwable> onFailure, Runnable call) {
    CompletableFuture<?> done = new CompletableFuture<>();
    CompletableFuture<?> previous = lastTcpCallByPeer.put(request.executorId(), done);
    var unused =
        (previous == null ? CompletableFuture.completedFuture(null) : previous)
            .thenRunAsync(
                () -> {
                  try {
                    call.run();
                  } catch (RuntimeException | Error e) {
                    // On the task's thread this would have failed the task. Here it must not leave
                    // it waiting.
                    Stream.of(request.blockIds()).forEach(id -> onFailure.accept(id, e));
                  } finally {
                    lastTcpCallByPeer.remove(request.executorId(), done);
                    done.complete(null);
                  }
                },
                tcpThreads);
  }

  boolean shouldVerify() {
    return verifyFraction > 0 && ThreadLocalRandom.current().nextDouble() < verifyFraction;
  }

  boolean isDistrusted() {
    return distrusted.get();
  }

  void distrust(String blockId, String executorId) {
    if (distrusted.compareAndSet(false, true)) {
      LOG.error(
          "RDMA is off for good on this executor, using TCP: block {} from executor {} differed"
              + " from its TCP copy. Blocks that were not sampled may have been corrupt too. Check"
              + " both cards and their firmware.",
          blockId,
          executorId);
    }
  }

  @Override
  public void close() {
    Threads.finish(memoryDelivery);
    Threads.finish(diskDelivery);
    tcpThreads.shutdown();
  }
}
