package io.rdmashuffle.benchmarks;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.spark.shuffle.rdma.StandaloneExecutor;
import org.jspecify.annotations.Nullable;
import org.openucx.jucx.UcxException;

/** How much of a real device's READ bandwidth a fetch gets, beside {@code ib_read_bw} and JUCX. */
public final class WireSuite {
  private static final String PERFTEST = "ib_read_bw";
  private static final String READ = "RDMA READ";
  private static final String JUCX = "JUCX";

  private static final int MAPS = 32;
  private static final int MAP_BYTES = 1 << 20;

  /** What the transport keeps posted on one connection. */
  private static final int WINDOW_BYTES = 4 << 20;

  private static final Duration TURN = Duration.ofSeconds(1);

  private WireSuite() {}

  /** The arguments are the command that starts the server. */
  public static void main(String[] command) throws Exception {
    try (Server server = new Server(command);
        StandaloneExecutor reader = server.newReader()) {
      Report report = new Report("wire", reader.status.device());
      for (int kib : Report.QUICK ? List.of(256) : List.of(1024, 256, 64)) {
        measure(server, reader, new Shape(kib, MAPS, MAP_BYTES / (kib << 10), kib << 10), report);
      }
      report.write();
    }
  }

  private static void measure(Server server, StandaloneExecutor reader, Shape shape, Report report)
      throws Exception {
    int depth = WINDOW_BYTES / shape.blockBytes();
    server.write(shape);
    server.ask("expose", shape);
    Contender ours = Reducers.overRdma(shape, reader, "read");
    server.check(shape, Map.of(READ, ours));
    // This warms up, and says how many READs fill a turn.
    long reads = (long) (ours.rate(shape, TURN.multipliedBy(2)) * 1e6 / shape.blockBytes()) + depth;
    try (Jucx jucx = startJucx(server, shape, depth)) {
      Figure rates =
          new Figure("%s blocks, depth %d".formatted(shape.label(), depth), "MB/s")
              .measure(
                  jucx == null ? List.of(PERFTEST, READ) : List.of(PERFTEST, READ, JUCX),
                  0,
                  Report.QUICK ? 2 : 7,
                  name ->
                      name.equals(PERFTEST)
                          ? Perftest.rate(server, shape.blockBytes(), depth, reads)
                          : (name.equals(READ) ? ours : requireNonNull(jucx)).rate(shape, TURN));
      report.chart(rates);
      report.atLeast(shape.label() + ": READ / ib_read_bw", rates.ratio(READ, PERFTEST), 0.9);
      if (jucx != null) {
        report.atLeast(shape.label() + ": READ / JUCX", rates.ratio(READ, JUCX), 1);
      }
    }
    server.ask("remove", shape);
  }

  /** Null, having said why, where UCX and the device don't get on. */
  private static @Nullable Jucx startJucx(Server server, Shape shape, int depth) throws Exception {
    try {
      Jucx jucx = new Jucx(server, shape, depth);
      server.check(shape, Map.of(JUCX, jucx));
      jucx.rate(shape, TURN);
      return jucx;
    } catch (UcxException e) {
      System.out.println("JUCX is left out, since it failed: " + e.getMessage());
      return null;
    }
  }
}
