package io.rdmashuffle.spark.fetch;

import io.netty.buffer.ByteBufAllocator;
import io.rdmashuffle.spark.report.RdmaMetrics;
import io.rdmashuffle.transport.RdmaTransport;
import io.rdmashuffle.transport.Threads;
import io.rdmashuffle.transport.api.BlockReceiver;
import io.rdmashuffle.transport.api.BlockRequest;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Incidents;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.util.NettyUtils;
import org.apache.spark.network.util.TransportConf;
import org.jspecify.annotations.Nullable;

/**
 * Takes each call along its {@link Route}s, and hands its task every block exactly once, counted.
 * One per executor.
 */
public final class FetchRouter implements AutoCloseable {
  private static final int DELIVERY_THREADS =
      Math.max(1, Math.min(4, Runtime.getRuntime().availableProcessors() / 4));

  private final Supplier<Optional<RdmaTransport>> transport;
  private final RouteRule rule;
  private final Trust trust;
  private final RdmaMetrics metrics;
  private final Incidents incidents;
  private final TransportConf conf;

  /** Spark's own, so that what we copy out takes the memory that stock Spark's blocks would. */
  private final ByteBufAllocator allocator;

  private final ExecutorService memoryDelivery = Threads.pool("rdma-deliver", DELIVERY_THREADS);
  private final ExecutorService diskDelivery = Threads.pool("rdma-download", 4);
  private final TcpTurns tcpTurns = new TcpTurns();

  /** While there is no transport, the rule must pick TCP. */
  public FetchRouter(
      Supplier<Optional<RdmaTransport>> transport,
      RouteRule rule,
      Trust trust,
      RdmaMetrics metrics,
      Incidents incidents,
      TransportConf conf) {
    this.transport = transport;
    this.rule = rule;
    this.trust = trust;
    this.metrics = metrics;
    this.incidents = incidents;
    this.conf = conf;
    allocator =
        NettyUtils.getSharedPooledByteBufAllocator(
            conf.preferDirectBufsForSharedByteBufAllocators(), false);
  }

  /** Runs on the task's thread, where Spark expects to wait for TCP to connect. */
  void fetch(FetchCall call, boolean isRepeated, TaskFetches task) {
    follow(rule.first(call, isRepeated), call, task);
  }

  private void follow(Route route, FetchCall call, TaskFetches task) {
    if (route instanceof Route.Tcp tcp) {
      call.fetchOverTcp(
          (wanted, block) -> deliverTcp(wanted, block, tcp.reason(), task), WantedBlock::onFailure);
    } else if (route instanceof Route.Rdma rdma) {
      new RdmaLeg(rdma, call, task).start();
    }
  }

  private static void deliverTcp(
      WantedBlock wanted, ManagedBuffer block, FallbackReason reason, TaskFetches task) {
    task.counts.countTcp(block.size(), reason);
    wanted.onArrival(block, null);
  }

  @Override
  public void close() {
    Threads.finish(memoryDelivery);
    Threads.finish(diskDelivery);
    tcpTurns.close();
  }

  /** One call on one route over RDMA. */
  private final class RdmaLeg implements Assembler.Outcome {
    private final Route.Rdma route;
    private final FetchCall call;
    private final TaskFetches task;
    private final long startNanos = System.nanoTime();
    private int arrivedCount;
    private int endedCount;
    private @Nullable StoredSums sums;

    RdmaLeg(Route.Rdma route, FetchCall call, TaskFetches task) {
      this.route = route;
      this.call = call;
      this.task = task;
    }

    void start() {
      OutputPart algorithm = call.checksums();
      if (algorithm == null) {
        fetchBlocks();
        return;
      }
      sums =
          new StoredSums(
              route.blocks(),
              algorithm,
              failure -> {
                if (failure == null) {
                  fetchBlocks();
                } else {
                  onFailure(IntStream.range(0, call.blocks().size()).toArray(), failure);
                }
              });
      fetch(sums.request(), sums, memoryDelivery);
    }

    private void fetchBlocks() {
      DownloadFileManager downloads = call.downloads();
      Assembler.Storage storage =
          () ->
              downloads == null
                  ? new MemoryDestination(allocator)
                  : new DiskDestination(downloads, conf);
      fetch(
          route.blocks(),
          new Assembler(call.blocks().size(), storage, this),
          downloads == null ? memoryDelivery : diskDelivery);
    }

    private void fetch(BlockRequest request, BlockReceiver receiver, Executor callbacks) {
      task.start(
          this,
          () -> transport.get().orElseThrow().fetch(route.peer(), request, receiver, callbacks));
    }

    @Override
    public void onBlock(int index, Destination destination, ManagedBuffer block, boolean pushed) {
      if (trust.isLost()) {
        destination.discard();
        onFailure(new int[] {index}, FallbackReason.VERIFY_MISMATCH);
        return;
      }
      if (++arrivedCount == call.blocks().size()) {
        metrics.timeFetch(System.nanoTime() - startNanos);
      }
      end(1);
      // A wrong sum alone proves nothing: Spark's writer leaves one after some merges of spills.
      if (trust.wantsSample() || (sums != null && sums.refute(index, block))) {
        verify(index, destination, block, pushed);
      } else {
        deliver(index, destination, block, pushed);
      }
    }

    @Override
    public void onFailure(int[] indexes, FallbackReason reason) {
      if (reason == FallbackReason.VERIFY_MISMATCH) {
        trust.lose("the place or length of " + call.describe(indexes[0]) + " failed its checksum");
      }
      end(indexes.length);
      FetchCall rest = call.only(indexes);
      tcpTurns.run(
          rest,
          WantedBlock::onFailure,
          () -> {
            if (!task.hasEnded()) {
              follow(rule.after(route, rest, reason), rest, task);
            }
          });
    }

    private void end(int blocks) {
      endedCount += blocks;
      if (endedCount == call.blocks().size()) {
        task.forget(this);
      }
    }

    private void deliver(int index, Destination destination, ManagedBuffer block, boolean pushed) {
      task.counts.countRdma(block.size(), pushed);
      try {
        call.blocks()
            .get(index)
            .onArrival(block, new RdmaBlock(call, index, block, trust, task.counts));
      } catch (RuntimeException e) {
        // Passed on, it would fail the block, and TCP would deliver it a second time.
        incidents.report("A task failed to take a block", e);
      } finally {
        destination.handedOver();
      }
    }

    private void verify(int index, Destination destination, ManagedBuffer block, boolean pushed) {
      FetchCall one = call.only(index);
      BiConsumer<WantedBlock, ManagedBuffer> onCopy =
          (wanted, copy) -> {
            FallbackReason reason = FallbackReason.VERIFY_MISMATCH;
            try {
              if (trust.confirms(call.describe(index), block, copy, task.counts)) {
                deliver(index, destination, block, pushed);
                return;
              }
            } catch (IOException e) {
              incidents.report("Can't compare a block with its TCP copy, so the copy is used", e);
              reason = FallbackReason.LOCAL_ERROR;
            }
            destination.discard();
            deliverTcp(wanted, copy, reason, task);
          };
      BiConsumer<WantedBlock, Throwable> onFailure =
          (wanted, cause) -> {
            destination.discard();
            wanted.onFailure(cause);
          };
      tcpTurns.run(one, onFailure, () -> one.fetchOverTcp(onCopy, onFailure));
    }
  }
}
