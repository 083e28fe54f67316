package io.rdmashuffle.spark.discovery;

import io.rdmashuffle.spark.compat.StoreClients;
import io.rdmashuffle.transport.ServiceEndpointCache;
import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.Incidents;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.network.client.TransportClientFactory;
import org.apache.spark.network.shuffle.BlockStoreClient;

/**
 * Asks external shuffle services for their RDMA endpoints, on Spark's authenticated connections.
 */
public final class ServiceLocator {
  private record Service(String host, int port) {}

  private final TransportClientFactory connections;
  private final Supplier<ServiceQuestion> question;
  private final Duration timeout;
  private final Incidents incidents;
  private final ServiceEndpointCache<Service> cache = new ServiceEndpointCache<>(this::ask);

  /** {@code question} is asked for only once RDMA has started. */
  public ServiceLocator(
      BlockStoreClient tcp,
      Supplier<ServiceQuestion> question,
      Duration timeout,
      Incidents incidents) {
    connections = StoreClients.connectionsOf(tcp);
    this.question = question;
    this.timeout = timeout;
    this.incidents = incidents;
  }

  /** May block, as connecting does. */
  public Optional<Endpoint> endpointOf(String host, int port) {
    return cache.endpointOf(new Service(host, port));
  }

  public void doubt(String host, int port) {
    cache.doubt(new Service(host, port));
  }

  private byte[] ask(Service service) throws IOException {
    try {
      ByteBuffer reply =
          connections
              .createClient(service.host, service.port, true)
              .sendRpcSync(question.get().encode(), timeout.toMillis());
      byte[] answer = new byte[reply.remaining()];
      reply.get(answer);
      return answer;
    } catch (IOException | InterruptedException | RuntimeException e) {
      if (e instanceof InterruptedException || e.getCause() instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      } else if (String.valueOf(e.getMessage()).contains("Unknown message type")) {
        return ServiceEndpointCache.noRdma();
      } else {
        incidents.report("Can't ask a shuffle service for its RDMA address, using TCP for now", e);
      }
      throw new IOException(e);
    }
  }
}
