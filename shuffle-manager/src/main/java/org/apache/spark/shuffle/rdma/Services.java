package org.apache.spark.shuffle.rdma;

import io.rdmashuffle.transport.ServiceDirectory;
import io.rdmashuffle.transport.api.Endpoint;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;
import org.apache.spark.network.client.TransportClientFactory;
import org.apache.spark.network.shuffle.BlockStoreClient;

/**
 * Asks external shuffle services for their RDMA endpoints, on Spark's authenticated connections.
 */
final class Services {
  private record Service(BlockStoreClient tcp, String host, int port) {}

  private final ServiceQuestion question;
  private final Duration timeout;
  private final ServiceDirectory<Service> directory = new ServiceDirectory<>(this::ask);

  Services(ServiceQuestion question, Duration timeout) {
    this.question = question;
    this.timeout = timeout;
  }

  /** With a service, that is whom a request's host and port name. May block, as connecting does. */
  Optional<Endpoint> endpointFor(SparkRequest request) {
    return directory.endpointOf(serviceOf(request));
  }

  void doubt(SparkRequest request) {
    directory.doubt(serviceOf(request));
  }

  private static Service serviceOf(SparkRequest request) {
    return new Service(request.tcp(), request.host(), request.port());
  }

  private byte[] ask(Service service) throws IOException {
    try {
      Field connections = BlockStoreClient.class.getDeclaredField("clientFactory");
      connections.setAccessible(true);
      ByteBuffer reply =
          ((TransportClientFactory) connections.get(service.tcp))
              .createClient(service.host, service.port, true)
              .sendRpcSync(question.encode(), timeout.toMillis());
      byte[] answer = new byte[reply.remaining()];
      reply.get(answer);
      return answer;
    } catch (InterruptedException | ReflectiveOperationException | RuntimeException e) {
      if (e instanceof InterruptedException || e.getCause() instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      } else if (String.valueOf(e.getMessage()).contains("Unknown message type")) {
        return ServiceDirectory.noRdma();
      }
      throw new IOException(e);
    }
  }
}
