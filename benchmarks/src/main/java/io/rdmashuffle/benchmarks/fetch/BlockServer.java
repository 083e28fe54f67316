package io.rdmashuffle.benchmarks.fetch;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmashuffle.benchmarks.rig.CpuTime;
import io.rdmashuffle.benchmarks.rig.StandaloneExecutor;
import io.rdmashuffle.testing.MapOutputs;
import io.rdmashuffle.transport.api.Endpoint;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.spark.SparkConf;
import org.apache.spark.network.util.JavaUtils;

/** The serving end of every contender, on the same files. {@link Server} talks to it. */
public final class BlockServer implements AutoCloseable {
  private final MapOutputs outputs;
  private final String secret = UUID.randomUUID().toString();
  private final StandaloneExecutor pinning;
  private final StandaloneExecutor pushing;
  private final String address;
  private final List<Closeable> rivals = new ArrayList<>();

  private BlockServer(Path folder) {
    outputs = new MapOutputs(folder);
    pinning = new StandaloneExecutor(new SparkConf(), outputs, secret);
    pushing =
        new StandaloneExecutor(
            new SparkConf().set("spark.shuffle.rdma.maxPinnedMemory", "0"), outputs, secret);
    address = pinning.status.endpoint().address().getHostAddress();
  }

  public static void main(String[] unused) throws IOException, InterruptedException {
    Path parent =
        Path.of(System.getProperty("spark.local.dir", System.getProperty("java.io.tmpdir")));
    Path folder = Files.createTempDirectory(parent, "rdma-benchmark");
    Runtime.getRuntime()
        .addShutdownHook(new Thread(() -> JavaUtils.deleteQuietly(folder.toFile())));
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    try (BlockServer server = new BlockServer(folder)) {
      System.out.println("serving");
      for (String line = input.readLine(); line != null; line = input.readLine()) {
        System.out.println(server.answer(line.split(" ", -1)));
      }
    }
  }

  private Object answer(String[] words) throws IOException, InterruptedException {
    return switch (words[0]) {
      case "secret" -> secret;
      case "endpoint" -> {
        Endpoint at = (words[1].equals("push") ? pushing : pinning).status.endpoint();
        yield address + " " + at.port() + " " + at.incarnation();
      }
      case "cpu" -> CpuTime.nanos(words[1]);
      case "write" -> write(Shape.parse(words));
      case "expose" -> {
        Shape shape = Shape.parse(words);
        IntStream.range(0, shape.maps())
            .forEach(map -> pinning.transport.expose(shape.shuffleId(), map));
        yield "";
      }
      case "remove" -> {
        pinning.transport.remove(Shape.parse(words).shuffleId());
        pushing.transport.remove(Shape.parse(words).shuffleId());
        yield "";
      }
      case "netty" -> keep(Netty.start(address, outputs::find, false)).port();
      case "read-loop" -> keep(ReadLoop.serve(address, dataFiles(Shape.parse(words)))).nextLine();
      case "jucx" -> Jucx.serve(address, dataFiles(Shape.parse(words)));
      case "perftest" -> {
        keep(Perftest.serve(pinning.status.device(), List.of(words).subList(1, words.length)));
        yield "";
      }
      default -> throw new IOException("the two hosts have different checkouts: " + words[0]);
    };
  }

  /** Returns the digest of what is on disk. */
  private long write(Shape shape) throws IOException {
    long[] sizes = LongStream.generate(shape::blockBytes).limit(shape.partitions()).toArray();
    outputs.write(shape.shuffleId(), shape.maps(), sizes);
    long digest = 0;
    int map = 0;
    for (Path data : dataFiles(shape)) {
      digest += Shape.digest(ByteBuffer.wrap(Files.readAllBytes(data)), shape.positionOf(map++, 0));
      // Or the kernel would write it back during someone's turn.
      try (FileChannel file = FileChannel.open(data)) {
        file.force(false);
      }
    }
    return digest;
  }

  private List<Path> dataFiles(Shape shape) {
    return IntStream.range(0, shape.maps())
        .mapToObj(map -> outputs.find(shape.shuffleId(), map).data())
        .toList();
  }

  private <T extends Closeable> T keep(T rival) {
    rivals.add(rival);
    return rival;
  }

  @Override
  public void close() throws IOException {
    pinning.close();
    pushing.close();
    for (Closeable rival : rivals) {
      rival.close();
    }
  }
}
