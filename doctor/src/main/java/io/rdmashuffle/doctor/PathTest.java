package io.rdmashuffle.doctor;

import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.Sizes;
import io.rdmashuffle.transport.api.Status;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Measures the path between two hosts. TCP carries only the listener's RDMA endpoint, and the
 * result.
 */
final class PathTest {
  private static final int PATIENCE_MILLIS = (int) Duration.ofMinutes(10).toMillis();
  private static final int CONNECT_MILLIS = 10_000;
  private static final long MEASURE_NANOS = Duration.ofSeconds(1).toNanos();
  private static final int LARGE_BLOCKS = 16;
  private static final Map<String, String> CHECK_THE_PATH =
      Fixes.anywhere(
          "Check that both hosts chose addresses on one fabric (spark.shuffle.rdma.interface), that"
              + " their MTUs and the switches' agree, and that UDP port 4791 is open for RoCE.");

  private final Probe probe;
  private final Status.Up up;

  PathTest(Probe probe, Status.Up up) {
    this.probe = probe;
    this.up = up;
  }

  Endpoint endpoint() {
    return up.endpoint();
  }

  Finding listen(int port, PrintWriter progress) {
    try (ServerSocket listener = new ServerSocket(port)) {
      listener.setSoTimeout(PATIENCE_MILLIS);
      progress.printf(
          "Waiting. On the other host, run: doctor --peer %s --port %d%n",
          up.endpoint().address().getHostAddress(), port);
      try (Socket peer = listener.accept()) {
        peer.setSoTimeout(PATIENCE_MILLIS);
        DataOutputStream out = new DataOutputStream(peer.getOutputStream());
        byte[] address = up.endpoint().address().getAddress();
        out.writeByte(address.length);
        out.write(address);
        out.writeInt(up.endpoint().port());
        out.writeLong(up.endpoint().incarnation());
        String who = peer.getInetAddress().getHostAddress();
        return new DataInputStream(peer.getInputStream()).readBoolean()
            ? Finding.ok("path", who + " read from this host over RDMA")
            : Finding.failure("path", who + " could not read from this host", CHECK_THE_PATH);
      }
    } catch (IOException e) {
      return Finding.failure(
          "path",
          "no peer finished a test on TCP port " + port + " (" + e + ")",
          Fixes.anywhere("Run doctor --peer on the other host, or choose another --port."));
    }
  }

  Finding measure(String host, int port) {
    try (Socket listener = new Socket()) {
      listener.connect(new InetSocketAddress(host, port), CONNECT_MILLIS);
      listener.setSoTimeout(CONNECT_MILLIS);
      DataInputStream in = new DataInputStream(listener.getInputStream());
      Endpoint peer =
          new Endpoint(
              InetAddress.getByAddress(in.readNBytes(in.readUnsignedByte())),
              in.readInt(),
              in.readLong());
      Finding finding = measure(peer);
      new DataOutputStream(listener.getOutputStream())
          .writeBoolean(finding.level() == Finding.Level.OK);
      return finding;
    } catch (IOException e) {
      return Finding.failure(
          "path",
          "no doctor answers on TCP port %d of %s (%s)".formatted(port, host, e),
          Fixes.anywhere("Start doctor --listen there first, with the same --port."));
    }
  }

  Finding measure(Endpoint peer) {
    try {
      String way = probe.fetch(peer, SampleOutput.LARGE, 1) ? "push" : "READ";
      double seconds = medianNanos(peer, SampleOutput.LARGE, LARGE_BLOCKS) / 1e9;
      double micros = medianNanos(peer, SampleOutput.SMALL, 1) / 1e3;
      long bytes =
          (long) LARGE_BLOCKS
              * (SampleOutput.OFFSETS.get(SampleOutput.LARGE + 1)
                  - SampleOutput.OFFSETS.get(SampleOutput.LARGE));
      return Finding.ok(
          "path",
          String.format(
              Locale.ROOT,
              "from %s by %s on %s: %s/s in large blocks, %.0f us for one small block",
              peer.address().getHostAddress(),
              way,
              up.device(),
              Sizes.format((long) (bytes / seconds)),
              micros));
    } catch (IOException e) {
      return Finding.failure("path", "from " + peer + ", " + e.getMessage(), CHECK_THE_PATH);
    }
  }

  private long medianNanos(Endpoint peer, int partition, int blocks) throws IOException {
    List<Long> times = new ArrayList<>();
    long end = System.nanoTime() + MEASURE_NANOS;
    do {
      long start = System.nanoTime();
      probe.fetch(peer, partition, blocks);
      times.add(System.nanoTime() - start);
    } while (System.nanoTime() - end < 0);
    Collections.sort(times);
    return times.get(times.size() / 2);
  }
}
