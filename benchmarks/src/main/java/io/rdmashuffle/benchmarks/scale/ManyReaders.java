package io.rdmashuffle.benchmarks.scale;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmashuffle.testing.Commands;
import io.rdmashuffle.testing.MapOutputs;
import io.rdmashuffle.testing.Node;
import io.rdmashuffle.testing.Processes;
import io.rdmashuffle.testing.Transfer;
import io.rdmashuffle.transport.api.Endpoint;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** What a server holds with one reader, and with many. This process is the server. */
public final class ManyReaders {
  private static final int MAPS = 8;
  private static final int BLOCK_BYTES = 16 << 10;
  private static final int MAX_BYTES_PER_CONNECTION = 64 << 10;

  /** The heap is touched at start, so the rest of the anonymous memory is all that can grow. */
  private record Footprint(int connections, long threads, long heapBytes, long anonymousBytes) {
    static Footprint of(Node server) {
      long pid = ProcessHandle.current().pid();
      return new Footprint(
          server.usage().connections(),
          Processes.status(pid, "Threads"),
          Heap.liveBytes(),
          Processes.status(pid, "RssAnon") << 10);
    }
  }

  private ManyReaders() {}

  /** Arguments: an empty folder, and the number of readers. */
  public static void main(String[] arguments) throws IOException {
    int readers = Integer.parseInt(arguments[1]);
    MapOutputs outputs = new MapOutputs(Path.of(arguments[0]));
    outputs.write(0, MAPS, BLOCK_BYTES);
    Claims claims = new Claims();
    // The pool of a one-core executor, and a budget that leaves half the outputs to be pushed.
    try (Node server = new Node(outputs, outputs, "bufferPoolSize=64m", "maxPinnedMemory=72k")) {
      for (int map = 0; map < MAPS; map++) {
        server.transport.expose(0, map);
      }
      Endpoint at = server.endpoint();
      Process crowd =
          Commands.startJava(
              Crowd.class,
              arguments[0],
              at.address().getHostAddress(),
              "" + at.port(),
              "" + at.incarnation());
      try {
        Footprint one = addReaders(crowd, 1, server);
        Footprint all = addReaders(crowd, readers - 1, server);
        long heap = (all.heapBytes - one.heapBytes) / (readers - 1);
        long outside = (all.anonymousBytes - one.anonymousBytes) / (readers - 1);
        System.out.printf(
            "Threads: %d with %d connection, %d with %,d%nPer connection: %,d bytes of heap and %,d"
                + " outside it%n",
            one.threads, one.connections, all.threads, all.connections, heap, outside);
        claims.check(all.connections == readers, "all readers are connected");
        claims.check(all.threads == one.threads, "the server has as many threads as with one");
        claims.check(heap + outside < MAX_BYTES_PER_CONNECTION, "a connection takes under 64 KiB");
      } finally {
        crowd.destroyForcibly().onExit().join();
      }
    }
    claims.exit();
  }

  private static Footprint addReaders(Process crowd, int count, Node server) throws IOException {
    new PrintStream(crowd.getOutputStream(), true, UTF_8).println(count);
    String report = crowd.inputReader(UTF_8).readLine();
    if (report == null) {
      throw new IOException("the readers failed; their error is above");
    }
    System.out.println(report);
    return Footprint.of(server);
  }

  /** Each line of input adds that many readers: whole transports, which all connect at once. */
  public static final class Crowd {
    private Crowd() {}

    public static void main(String[] arguments) throws IOException {
      MapOutputs outputs = new MapOutputs(Path.of(arguments[0]));
      Endpoint server =
          new Endpoint(
              InetAddress.getAllByName(arguments[1])[0],
              Integer.parseInt(arguments[2]),
              Long.parseLong(arguments[3]));
      BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      for (String order = orders.readLine(); order != null; order = orders.readLine()) {
        List<Node> nodes =
            Stream.generate(() -> new Node(outputs, outputs, "bufferPoolSize=1m"))
                .limit(Integer.parseInt(order))
                .toList();
        List<Transfer> transfers =
            nodes.stream()
                .map(node -> node.fetch(server, MapOutputs.blocks(0, MAPS, 0, 1)))
                .toList();
        transfers.forEach(Transfer::overRdma);
        System.out.printf(
            "%,d more connected, and fetched the right bytes over RDMA: %,d read, %,d pushed%n",
            nodes.size(),
            transfers.stream().mapToLong(Transfer::readBytes).sum(),
            transfers.stream().mapToLong(Transfer::pushedBytes).sum());
      }
    }
  }
}
