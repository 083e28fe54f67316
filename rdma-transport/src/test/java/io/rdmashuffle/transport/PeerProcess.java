package io.rdmashuffle.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmashuffle.testing.Commands;
import io.rdmashuffle.testing.Fabric;
import io.rdmashuffle.testing.MapOutputs;
import io.rdmashuffle.testing.Node;
import io.rdmashuffle.transport.api.Endpoint;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;

/** A node in a process of its own, which signals can stop and kill. */
final class PeerProcess implements AutoCloseable {
  final Endpoint endpoint;
  private final Process process;
  private final BufferedReader answers;
  private final PrintStream orders;

  PeerProcess(Fabric fabric, String... settings) throws IOException {
    process =
        Commands.startJava(
            PeerProcess.class,
            Stream.concat(Stream.of(fabric.outputs.folder().toString()), Stream.of(settings))
                .toArray(String[]::new));
    answers = process.inputReader(UTF_8);
    orders = new PrintStream(process.getOutputStream(), true, UTF_8);
    endpoint = parse(answers.readLine());
  }

  void signal(String name) {
    Commands.signal(name, process.pid());
  }

  /** Has it fetch partition 0 of map 0 of shuffle 0. */
  void startFetch(Endpoint server) {
    orders.println(format(server));
  }

  /** The blocks that its fetch handed back, as text. */
  String fetchFailures() throws IOException {
    return answers.readLine();
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  public static void main(String[] arguments) throws IOException {
    MapOutputs outputs = new MapOutputs(Path.of(arguments[0]));
    try (Node node =
        new Node(outputs, outputs, Arrays.copyOfRange(arguments, 1, arguments.length))) {
      System.out.println(format(node.endpoint()));
      BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      for (String order = orders.readLine(); order != null; order = orders.readLine()) {
        System.out.println(node.fetch(parse(order), MapOutputs.blocks(0, 1, 0, 1)).failures());
      }
    }
  }

  private static String format(Endpoint endpoint) {
    return endpoint.address().getHostAddress()
        + " "
        + endpoint.port()
        + " "
        + endpoint.incarnation();
  }

  private static Endpoint parse(String line) throws UnknownHostException {
    String[] words = line.split(" ", 3);
    return new Endpoint(
        InetAddress.getAllByName(words[0])[0],
        Integer.parseInt(words[1]),
        Long.parseLong(words[2]));
  }
}
