package io.rdmashuffle.benchmarks.blocks;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.benchmarks.fetch.Contender;
import io.rdmashuffle.benchmarks.fetch.Netty;
import io.rdmashuffle.benchmarks.fetch.ReadLoop;
import io.rdmashuffle.benchmarks.fetch.Reducers;
import io.rdmashuffle.benchmarks.fetch.Server;
import io.rdmashuffle.benchmarks.fetch.Shape;
import io.rdmashuffle.benchmarks.report.Figure;
import io.rdmashuffle.benchmarks.report.Report;
import io.rdmashuffle.benchmarks.rig.CpuTime;
import io.rdmashuffle.benchmarks.rig.StandaloneExecutor;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.spark.network.shuffle.BlockStoreClient;

/**
 * Fetches blocks of four sizes from another process: by Netty, by READ, by push and by a C loop.
 */
public final class BlockSuite {
  private static final String NETTY = "Netty";
  private static final String READ = "RDMA READ";
  private static final String PUSH = "RDMA push";
  private static final String LIMIT = "C loop";

  private static final int MAPS = 100;
  private static final int WARM_UPS = Report.QUICK ? 1 : 3;
  private static final int ROUNDS = Report.QUICK ? 3 : 9;
  private static final Duration TURN = Duration.ofMillis(Report.QUICK ? 100 : 300);
  private static final Duration IDLE = Duration.ofSeconds(Report.QUICK ? 2 : 10);

  /** A block size, and the ratios that we aim for there. */
  private record Case(
      int blockBytes, int partitions, double toNetty, double toLimit, double pushToNetty) {}

  private static final List<Case> CASES =
      List.of(
          new Case(1 << 10, 200, 8, 0.6, 3),
          new Case(16 << 10, 200, 5, 0.6, 3),
          new Case(256 << 10, 12, 1.7, 0.8, 0.8),
          new Case(4 << 20, 1, 1.5, 0.8, 0.8));

  private final Server server;
  private final StandaloneExecutor reader;
  private final BlockStoreClient netty;
  private final int nettyPort;
  private final Report report;

  private BlockSuite(Server server, StandaloneExecutor reader, BlockStoreClient netty)
      throws Exception {
    this.server = server;
    this.reader = reader;
    this.netty = netty;
    nettyPort = Integer.parseInt(server.ask("netty"));
    report = new Report("blocks", reader.status.device());
  }

  /** The arguments are the command that starts the server. */
  public static void main(String[] command) throws Exception {
    try (Server server = new Server(command);
        StandaloneExecutor reader = server.newReader();
        BlockStoreClient netty = newNettyClient()) {
      new BlockSuite(server, reader, netty).run();
    }
  }

  private static BlockStoreClient newNettyClient() {
    return Netty.start("127.0.0.1", Server.NO_OUTPUTS::find, false);
  }

  private void run() throws Exception {
    Shape oneRequest = new Shape(CASES.size(), MAPS, 1, 16 << 10);
    server.write(oneRequest);
    server.ask("expose", oneRequest);
    firstFetch("in new JVMs", oneRequest, 0, 1);
    for (Case each : CASES) {
      int partitions = Report.QUICK ? (each.partitions + 3) / 4 : each.partitions;
      measure(each, new Shape(CASES.indexOf(each), MAPS, partitions, each.blockBytes));
    }
    firstFetch("in warm JVMs", oneRequest, WARM_UPS, ROUNDS);
    idle();
    report.write();
  }

  private void measure(Case aims, Shape shape) throws Exception {
    server.write(shape);
    server.ask("expose", shape);
    try (ReadLoop limit = new ReadLoop(server, shape)) {
      Map<String, Contender> contenders =
          Map.of(
              NETTY, Reducers.overNetty(shape, netty, server.address, nettyPort),
              READ, Reducers.overRdma(shape, reader, "read"),
              PUSH, Reducers.overRdma(shape, reader, "push"),
              LIMIT, limit);
      server.check(shape, contenders);
      Figure rates =
          report.chart(
              new Figure(shape.label() + " blocks", "MB/s")
                  .measure(
                      List.of(NETTY, READ, PUSH, LIMIT),
                      // The first size also warms up the compiler.
                      shape.shuffleId() == 0 ? 3 * WARM_UPS : WARM_UPS,
                      ROUNDS,
                      name -> requireNonNull(contenders.get(name)).rate(shape, TURN)));
      report.atLeast(shape.label() + ": READ / Netty", rates.ratio(READ, NETTY), aims.toNetty);
      report.atLeast(shape.label() + ": READ / C loop", rates.ratio(READ, LIMIT), aims.toLimit);
      report.atLeast(shape.label() + ": push / Netty", rates.ratio(PUSH, NETTY), aims.pushToNetty);
      server.check(shape, contenders);
      countWork(shape, requireNonNull(contenders.get(READ)));
      serverCpu(shape, contenders);
    }
    server.ask("remove", shape);
  }

  private void countWork(Shape shape, Contender warm) throws Exception {
    long requests = reader.metric("workRequests");
    long messages = reader.metric("controlMessagesSent");
    warm.readAll(false);

    report.atMost(
        shape.label() + ": work requests per block",
        (double) (reader.metric("workRequests") - requests) / (double) shape.blocks(),
        1.1);
    report.atMost(
        shape.label() + ": control messages in a warm pass",
        (double) (reader.metric("controlMessagesSent") - messages),
        0);
  }

  /**
   * A shuffle's whole life on the server: it is exposed, each block is read once, and it is
   * removed.
   */
  private void serverCpu(Shape shape, Map<String, Contender> contenders) throws Exception {
    Figure cpu =
        new Figure(shape.label() + " blocks, server CPU", "µs per block")
            .measure(
                List.of(NETTY, READ, PUSH),
                1,
                (ROUNDS + 1) / 2,
                name -> {
                  server.ask("remove", shape);
                  // The old reader knows locations that are now gone.
                  try (StandaloneExecutor fresh = server.newReader()) {
                    long before = server.cpuNanos("");
                    if (name.equals(READ)) {
                      server.ask("expose", shape);
                      Reducers.overRdma(shape, fresh, "read").readAll(false);
                    } else {
                      requireNonNull(contenders.get(name)).readAll(false);
                    }
                    server.ask("remove", shape);
                    return (double) (server.cpuNanos("") - before) / 1e3 / shape.blocks();
                  }
                });
    report.atMost(
        shape.label() + ": server CPU, READ / Netty", report.add(cpu).ratio(READ, NETTY), 0.5);
  }

  private void firstFetch(String when, Shape shape, int warmUps, int rounds) throws Exception {
    report.add(
        new Figure(
                "Connect and fetch %d blocks of %s, %s".formatted(MAPS, shape.label(), when), "ms")
            .measure(
                List.of(NETTY, READ),
                warmUps,
                rounds,
                name -> {
                  try (StandaloneExecutor fresh = server.newReader();
                      BlockStoreClient freshNetty = newNettyClient()) {
                    Contender contender =
                        name.equals(READ)
                            ? Reducers.overRdma(shape, fresh, "read")
                            : Reducers.overNetty(shape, freshNetty, server.address, nettyPort);
                    long start = System.nanoTime();
                    contender.readAll(false);
                    return (double) (System.nanoTime() - start) / 1e6;
                  }
                }));
  }

  /** The reader still has its connections open. */
  private void idle() throws Exception {
    long before = CpuTime.nanos("rdma-");
    Thread.sleep(IDLE.toMillis());
    double percent = 100.0 * (double) (CpuTime.nanos("rdma-") - before) / (double) IDLE.toNanos();
    report.atMost("idle RDMA threads, % of a core", percent, 0.1);
  }
}
