package io.rdmashuffle.benchmarks.scale;

import io.rdmashuffle.spark.discovery.ExecutorLocator;
import io.rdmashuffle.spark.discovery.ExecutorRegistry;
import io.rdmashuffle.spark.messages.Envelope;
import io.rdmashuffle.spark.messages.Message;
import io.rdmashuffle.spark.messages.Recipient;
import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.Incidents;
import io.rdmashuffle.transport.api.Status;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What executors ask of the driver during one shuffle, counted between the real {@link
 * ExecutorLocator} and {@link ExecutorRegistry}.
 *
 * @param bytes of questions and answers together
 */
record DirectoryTraffic(long messages, long bytes) {
  /** Tasks are dealt out in turn, and the owner of every single block is looked up. */
  static DirectoryTraffic of(int executors, int maps, int partitions) throws IOException {
    ExecutorRegistry directory = new ExecutorRegistry((executorId, explanation) -> {});
    AtomicLong messages = new AtomicLong();
    AtomicLong bytes = new AtomicLong();
    Recipient driver =
        request -> {
          Message answer = directory.ask(request);
          messages.incrementAndGet();
          bytes.addAndGet(Envelope.seal(request).length + Envelope.seal(answer).length);
          return answer;
        };
    List<String> ids = IntStream.range(0, executors).mapToObj(Integer::toString).toList();
    List<ExecutorLocator> peers =
        Stream.generate(
                () ->
                    new ExecutorLocator(
                        driver,
                        Runnable::run,
                        new Incidents((message, cause) -> System.err.println(message))))
            .limit(executors)
            .toList();
    for (int executor = 0; executor < executors; executor++) {
      Endpoint endpoint = new Endpoint(InetAddress.getLoopbackAddress(), executor, 0);
      peers.get(executor).join();
      peers.get(executor).publish(ids.get(executor), new Status.Up(endpoint, "", "", 0, 0, ""));
    }
    for (int partition = 0; partition < partitions; partition++) {
      ExecutorLocator reducer = peers.get(partition % executors);
      for (int map = 0; map < maps; map++) {
        int owner = map % executors;
        if (reducer.endpointOf(ids.get(owner)).orElseThrow().port() != owner) {
          throw new IllegalStateException(
              "the directory has a wrong address for executor " + owner);
        }
      }
    }
    return new DirectoryTraffic(messages.get(), bytes.get());
  }
}
