package io.rdmashuffle.benchmarks.disk;

import io.rdmashuffle.benchmarks.fetch.Netty;
import io.rdmashuffle.benchmarks.fetch.Server;
import io.rdmashuffle.benchmarks.rig.StandaloneExecutor;
import io.rdmashuffle.spark.fetch.RdmaBlock;
import io.rdmashuffle.spark.fetch.WantedBlock;
import io.rdmashuffle.testing.MapOutputs;
import io.rdmashuffle.transport.api.BlockRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.netty.NettyBlockTransferService;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.storage.BlockManagerId;
import org.jspecify.annotations.Nullable;
import scala.Option;

/** One host's map outputs, each contender's server for them, and the reducers' ends. */
final class Host implements AutoCloseable {
  enum Way {
    STOCK,
    PUSH,
    TCP
  }

  private static final String ADDRESS = "127.0.0.1";
  private static final BlockManagerId PUSHER =
      BlockManagerId.apply("push", ADDRESS, 1, Option.empty());

  /** One host's share of what a cluster's reducers have in flight. */
  private static final int WAITING_REQUESTS = 16;

  private final NettyBlockTransferService stock;
  private final NettyBlockTransferService readingAhead;
  private final NettyBlockTransferService client =
      Netty.start(ADDRESS, Server.NO_OUTPUTS::find, false);
  private final StandaloneExecutor pusher;
  private final StandaloneExecutor reader;
  private final Semaphore room = new Semaphore(WAITING_REQUESTS);
  private volatile MapOutputs outputs;
  private volatile @Nullable Throwable failure;

  Host(Path folder) throws IOException {
    outputs = new MapOutputs(Files.createTempDirectory(folder, "outputs"));
    stock = Netty.start(ADDRESS, (shuffle, map) -> outputs().find(shuffle, map), false);
    readingAhead = Netty.start(ADDRESS, (shuffle, map) -> outputs().find(shuffle, map), true);
    SparkConf conf = new SparkConf().set("spark.shuffle.rdma.maxPinnedMemory", "0");
    pusher = new StandaloneExecutor(conf, (shuffle, map) -> outputs().find(shuffle, map), "secret");
    reader = new StandaloneExecutor(conf, Server.NO_OUTPUTS, "secret");
    reader.addPeer(PUSHER.executorId(), pusher.status.endpoint());
  }

  MapOutputs outputs() {
    return outputs;
  }

  /** Moves the files, so that nothing that was learnt about them helps the next run. */
  void forget(List<BlockRequest> requests) throws IOException {
    Path old = outputs.folder();
    outputs = new MapOutputs(Files.move(old, old.resolveSibling("outputs" + System.nanoTime())));
    requests.stream().map(BlockRequest::shuffleId).distinct().forEach(pusher.transport::remove);
  }

  /** Checks every byte. A push has no TCP to fall back to. */
  void serve(Way way, List<BlockRequest> requests) throws IOException, InterruptedException {
    for (BlockRequest request : requests) {
      awaitRoom(1);
      AtomicInteger left = new AtomicInteger(request.mapIds().length);
      List<Block> blocks =
          IntStream.range(0, left.get())
              .mapToObj(block -> new Block(request, block, left))
              .toList();
      if (way == Way.PUSH) {
        reader.newFetches().fetch(PUSHER, blocks, request, null);
      } else {
        fetchOverTcp(way == Way.STOCK ? stock : readingAhead, blocks);
      }
    }
    awaitRoom(WAITING_REQUESTS);
    room.release(WAITING_REQUESTS);
  }

  private void fetchOverTcp(NettyBlockTransferService server, List<Block> blocks) {
    List<String> names = blocks.stream().map(Block::name).toList();
    client.fetchBlocks(
        ADDRESS,
        server.port(),
        "netty",
        names.toArray(String[]::new),
        new BlockFetchingListener() {
          @Override
          public void onBlockFetchSuccess(String name, ManagedBuffer bytes) {
            blocks.get(names.indexOf(name)).onArrival(bytes, null);
          }

          @Override
          public void onBlockFetchFailure(String name, Throwable cause) {
            blocks.get(names.indexOf(name)).onFailure(cause);
          }
        },
        null);
  }

  private void awaitRoom(int requests) throws IOException, InterruptedException {
    if (!room.tryAcquire(requests, 5, TimeUnit.MINUTES) || failure != null) {
      throw new IOException("a fetch failed or never ended", failure);
    }
  }

  @Override
  public void close() {
    List.of(client, stock, readingAhead).forEach(NettyBlockTransferService::close);
    reader.close();
    pusher.close();
  }

  private final class Block implements WantedBlock {
    private final BlockRequest request;
    private final int index;
    private final AtomicInteger left;

    Block(BlockRequest request, int index, AtomicInteger left) {
      this.request = request;
      this.index = index;
      this.left = left;
    }

    @Override
    public String name() {
      return "shuffle_"
          + request.shuffleId()
          + "_"
          + request.mapIds()[index]
          + "_"
          + request.starts()[index];
    }

    @Override
    public void onArrival(ManagedBuffer bytes, @Nullable RdmaBlock viaRdma) {
      try {
        if (!bytes
            .nioByteBuffer()
            .equals(outputs.expected(request, index, 0, (int) outputs.length(request, index)))) {
          throw new IOException(name() + " has wrong bytes");
        }
        end();
      } catch (IOException e) {
        onFailure(e);
      }
    }

    @Override
    public void onFailure(Throwable cause) {
      failure = cause;
      end();
    }

    private void end() {
      if (left.decrementAndGet() == 0) {
        room.release();
      }
    }
  }
}
