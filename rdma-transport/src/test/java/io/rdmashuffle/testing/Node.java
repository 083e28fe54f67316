package io.rdmashuffle.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.transport.RdmaTransport;
import io.rdmashuffle.transport.Threads;
import io.rdmashuffle.transport.api.BlockRequest;
import io.rdmashuffle.transport.api.Chunk;
import io.rdmashuffle.transport.api.Configuration;
import io.rdmashuffle.transport.api.Counter;
import io.rdmashuffle.transport.api.Credentials;
import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Host;
import io.rdmashuffle.transport.api.MapOutputStore;
import io.rdmashuffle.transport.api.RdmaPolicy;
import io.rdmashuffle.transport.api.Settings;
import io.rdmashuffle.transport.api.Status;
import io.rdmashuffle.transport.api.TransportListener;
import io.rdmashuffle.transport.api.Usage;
import java.net.InetAddress;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * One transport. It is set up by {@code key=value} words: the product's keys, and also {@code
 * application}, {@code secret}, {@code lease}, {@code idleBound} and {@code containerRoom}.
 */
public final class Node implements TransportListener, AutoCloseable {
  public final RdmaTransport transport;
  public final List<Status> statuses = new CopyOnWriteArrayList<>();
  public final List<String> faults = new CopyOnWriteArrayList<>();
  public final List<Warning> warnings = new CopyOnWriteArrayList<>();

  public record Warning(String message, Throwable cause) {}

  private final MapOutputs outputs;
  private final ExecutorService callbacks = Threads.pool("callbacks", 2);
  private final List<Transfer> transfers = new ArrayList<>();

  public Node(MapOutputs outputs, MapOutputStore store, String... words) {
    this.outputs = outputs;
    Map<String, String> values = valuesOf(words);
    Host host =
        new Host(
            InetAddress.getLoopbackAddress(),
            64 << 20,
            1,
            parseTime(values.getOrDefault("lease", "30s")),
            Integer.parseInt(values.getOrDefault("idleBound", "512")),
            null);
    if (values.containsKey("containerRoom")) {
      host = host.in(new Host.Container(parseSize(values.get("containerRoom")), "test.overhead"));
    }
    values.putIfAbsent("bufferPoolSize", "2m");
    if (!TestDevice.CARD_ADDRESS.isEmpty()) {
      values.putIfAbsent("interface", TestDevice.CARD_ADDRESS);
    }
    Credentials credentials =
        new Credentials(
            values.getOrDefault("application", "app"),
            values.getOrDefault("secret", "secret").getBytes(UTF_8));
    transport =
        RdmaTransport.start(configurationOf(values).settings(), host, credentials, store, this);
  }

  public static Settings settings(String... words) {
    return configurationOf(valuesOf(words)).settings();
  }

  private static Map<String, String> valuesOf(String... words) {
    Map<String, String> values = new HashMap<>();
    Stream.of(words).map(word -> word.split("=", 2)).forEach(pair -> values.put(pair[0], pair[1]));
    return values;
  }

  public static RdmaPolicy policy(String... words) {
    return RdmaPolicy.of(configurationOf(valuesOf(words))).orElseThrow();
  }

  private static Configuration configurationOf(Map<String, String> values) {
    return new Configuration("test.", values, Node::parseSize, Node::parseTime);
  }

  private static long parseSize(String size) {
    return Long.parseLong(size.replaceAll("\\D", ""))
        << (10 * ("kmg".indexOf(size.charAt(size.length() - 1)) + 1));
  }

  private static Duration parseTime(String text) {
    Map<String, ChronoUnit> units =
        Map.of(
            "us",
            ChronoUnit.MICROS,
            "ms",
            ChronoUnit.MILLIS,
            "s",
            ChronoUnit.SECONDS,
            "h",
            ChronoUnit.HOURS);
    return Duration.of(
        Long.parseLong(text.replaceAll("\\D", "")), units.get(text.replaceAll("\\d", "")));
  }

  /** Fails, with the reason, if RDMA is down. */
  public Status.Up up() {
    Status status = transport.status();
    assertThat(status).isInstanceOf(Status.Up.class);
    return (Status.Up) status;
  }

  public Endpoint endpoint() {
    return up().endpoint();
  }

  public long count(Counter counter) {
    return transport.counters().get(counter);
  }

  public Usage usage() {
    return transport.usage();
  }

  public Transfer fetch(Node server, BlockRequest request) {
    return fetch(server.endpoint(), request);
  }

  public Transfer fetch(Endpoint server, BlockRequest request) {
    return fetch(server, request, chunk -> {});
  }

  public Transfer fetch(Endpoint server, BlockRequest request, Consumer<Chunk> hoarder) {
    Transfer transfer = new Transfer(outputs, request, hoarder);
    synchronized (transfers) {
      transfers.add(transfer);
    }
    transfer.handle = transport.fetch(server, request, transfer, callbacks);
    return transfer;
  }

  /** Looks again at every transfer, for a callback that came late. */
  public List<String> wrongs() {
    synchronized (transfers) {
      return transfers.stream().flatMap(transfer -> transfer.wrongs().stream()).toList();
    }
  }

  @Override
  public void onStatus(Status status) {
    statuses.add(status);
  }

  @Override
  public void onFault(Endpoint peer, FallbackReason reason, String explanation) {
    faults.add(explanation);
  }

  @Override
  public void onWarning(String message, Throwable cause) {
    warnings.add(new Warning(message, cause));
  }

  @Override
  public void close() {
    transport.close();
    Threads.finish(callbacks);
  }
}
