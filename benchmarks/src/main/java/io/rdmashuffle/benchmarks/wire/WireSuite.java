package io.rdmashuffle.benchmarks.wire;

import io.rdmashuffle.benchmarks.fetch.Contender;
import io.rdmashuffle.benchmarks.fetch.Jucx;
import io.rdmashuffle.benchmarks.fetch.Netty;
import io.rdmashuffle.benchmarks.fetch.Perftest;
import io.rdmashuffle.benchmarks.fetch.Reducers;
import io.rdmashuffle.benchmarks.fetch.Server;
import io.rdmashuffle.benchmarks.fetch.Shape;
import io.rdmashuffle.benchmarks.report.Figure;
import io.rdmashuffle.benchmarks.report.Report;
import io.rdmashuffle.benchmarks.rig.StandaloneExecutor;
import io.rdmashuffle.transport.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.spark.network.shuffle.BlockStoreClient;

/**
 * How much of a real device's READ bandwidth a fetch gets, beside {@code ib_read_bw}, TCP and JUCX.
 */
public final class WireSuite {
  private static final String PERFTEST = "ib_read_bw";
  private static final String READ = "RDMA READ";
  private static final String NETTY = "Netty (TCP)";
  private static final String JUCX = "JUCX";

  private static final int MAPS = 32;
  private static final int MAP_BYTES = 1 << 20;

  /** What the transport keeps posted on one connection. */
  private static final int WINDOW_BYTES = 4 << 20;

  private static final int ROUNDS = Report.QUICK ? 2 : 5;
  private static final Duration TURN = Duration.ofSeconds(1);

  private WireSuite() {}

  /** The arguments are the command that starts the server. */
  public static void main(String[] command) throws Exception {
    try (Server server = new Server(command);
        StandaloneExecutor reader = server.newReader();
        BlockStoreClient netty = Netty.start("127.0.0.1", Server.NO_OUTPUTS::find, false)) {
      Report report = new Report("wire", reader.status.device());
      List<Shape> shapes =
          (Report.QUICK ? Stream.of(256) : Stream.of(1024, 256, 64))
              .map(kib -> new Shape(kib, MAPS, MAP_BYTES / (kib << 10), kib << 10))
              .toList();
      int nettyPort = Integer.parseInt(server.ask("netty"));
      for (Shape shape : shapes) {
        Contender tcp = Reducers.overNetty(shape, netty, server.address, nettyPort);
        besidePerftest(server, reader, tcp, shape, report);
      }
      if (Boolean.parseBoolean(System.getProperty("spark.benchmark.jucx", "true"))) {
        // Last, and on a thread of its own, since UCX can abort the server or wait for ever.
        FutureTask<Figure> jucx =
            new FutureTask<>(() -> besideJucx(server, reader, shapes.get(shapes.size() / 2)));
        Threads.named("jucx").newThread(jucx).start();
        try {
          Figure rates = report.chart(jucx.get(1, TimeUnit.MINUTES));
          report.atLeast(rates.title + ": READ / JUCX", rates.ratio(READ, JUCX), 1);
        } catch (ExecutionException | TimeoutException e) {
          System.out.println("JUCX is left out: " + e);
        }
      }
      report.write();
    }
  }

  private static void besidePerftest(
      Server server, StandaloneExecutor reader, Contender tcp, Shape shape, Report report)
      throws Exception {
    int depth = WINDOW_BYTES / shape.blockBytes();
    server.write(shape);
    server.ask("expose", shape);
    Contender ours = Reducers.overRdma(shape, reader, "read");
    server.check(shape, Map.of(READ, ours, NETTY, tcp));
    tcp.rate(shape, TURN.multipliedBy(2));
    // This warms up, and says how many READs fill a turn.
    long reads = (long) (ours.rate(shape, TURN.multipliedBy(2)) * 1e6 / shape.blockBytes()) + depth;
    Figure rates =
        new Figure("%s blocks, depth %d".formatted(shape.label(), depth), "MB/s")
            .measure(
                List.of(PERFTEST, READ, NETTY),
                0,
                ROUNDS,
                name ->
                    name.equals(PERFTEST)
                        ? Perftest.rate(
                            server, reader.status.device(), shape.blockBytes(), depth, reads)
                        : (name.equals(READ) ? ours : tcp).rate(shape, TURN));
    report.atLeast(
        shape.label() + ": READ / ib_read_bw", report.chart(rates).ratio(READ, PERFTEST), 0.9);
  }

  private static Figure besideJucx(Server server, StandaloneExecutor reader, Shape shape)
      throws Exception {
    Jucx jucx = new Jucx(server, shape, WINDOW_BYTES / shape.blockBytes());
    Contender ours = Reducers.overRdma(shape, reader, "read");
    server.check(shape, Map.of(JUCX, jucx));
    return new Figure(shape.label() + " blocks", "MB/s")
        .measure(
            List.of(JUCX, READ),
            1,
            ROUNDS,
            name -> (name.equals(READ) ? ours : jucx).rate(shape, TURN));
  }
}
