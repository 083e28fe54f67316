package io.rdmashuffle.spark.service;

import static java.util.Objects.requireNonNull;

import com.codahale.metrics.Gauge;
import com.codahale.metrics.Metric;
import com.codahale.metrics.MetricSet;
import io.rdmashuffle.spark.compat.BlockHandlers;
import io.rdmashuffle.spark.compat.ForwardingHandler;
import io.rdmashuffle.spark.compat.SparkRelease;
import io.rdmashuffle.spark.compat.SparkSettings;
import io.rdmashuffle.spark.compat.WireEncryption;
import io.rdmashuffle.spark.discovery.ServiceQuestion;
import io.rdmashuffle.transport.RdmaService;
import io.rdmashuffle.transport.api.Configuration;
import io.rdmashuffle.transport.api.Encryption;
import io.rdmashuffle.transport.api.Host;
import io.rdmashuffle.transport.api.RdmaPolicy;
import io.rdmashuffle.transport.api.Status;
import io.rdmashuffle.transport.files.DiskUse;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.network.client.RpcResponseCallback;
import org.apache.spark.network.client.TransportClient;
import org.apache.spark.network.sasl.SecretKeyHolder;
import org.apache.spark.network.server.StreamManager;
import org.apache.spark.network.shuffle.ExternalBlockHandler;
import org.apache.spark.network.util.TransportConf;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers a {@link ServiceQuestion}, reads ahead, and leaves all else to the handler that Spark
 * built.
 */
public final class ServiceHandler extends ForwardingHandler {
  private static final Logger LOG = LoggerFactory.getLogger(ServiceHandler.class);

  /** Null if encryption rules out RDMA. */
  private final @Nullable RdmaService service;

  private final StreamManager streams;
  private final @Nullable SecretKeyHolder secrets;

  private ServiceHandler(
      ExternalBlockHandler stock,
      @Nullable RdmaService service,
      @Nullable SecretKeyHolder secrets) {
    super(stock);
    this.service = service;
    this.secrets = secrets;
    streams = new ReadAheadStreams(stock.getStreamManager());
  }

  /**
   * The stock handler itself if the plugin must not be used. Without authentication there are no
   * secrets.
   */
  public static ExternalBlockHandler around(
      ExternalBlockHandler stock,
      TransportConf conf,
      Configuration configuration,
      @Nullable SecretKeyHolder secrets) {
    RdmaPolicy policy = RdmaPolicy.of(configuration).orElse(null);
    if (policy == null) {
      LOG.info(
          "RDMA is off for the shuffle service, using TCP: {}mode is off.", SparkSettings.PREFIX);
      return stock;
    }
    configuration.warnings().forEach(LOG::warn);
    Optional<String> objection =
        SparkRelease.objection().or(() -> objectionToEncryption(policy, conf));
    if (objection.isPresent()) {
      policy.enforce("the shuffle service", objection.get());
      LOG.warn("RDMA is off for the shuffle service, using TCP: {}", objection.get());
      return SparkRelease.objection().isPresent() ? stock : new ServiceHandler(stock, null, null);
    }
    return new ServiceHandler(
        stock, RdmaService.start(policy, Host.ofService(), LOG::info, LOG::warn), secrets);
  }

  /** Only an application knows whether its files are encrypted, so its executors judge that. */
  private static Optional<String> objectionToEncryption(RdmaPolicy policy, TransportConf conf) {
    return policy
        .objection(
            "it", WireEncryption.ofService(conf) ? Encryption.WIRE_AND_FILES : Encryption.NONE)
        .map(Status.Down::explanation);
  }

  @Override
  public void receive(TransportClient client, ByteBuffer message, RpcResponseCallback callback) {
    ServiceQuestion.decode(message)
        .filter(question -> service != null)
        .ifPresentOrElse(
            question -> answer(client, question, callback),
            () -> stock.receive(client, message, callback));
  }

  private void answer(
      TransportClient client, ServiceQuestion question, RpcResponseCallback callback) {
    String id = question.applicationId();
    String secret = secrets == null ? null : secrets.getSecretKey(id);
    if (secrets != null && (secret == null || !id.equals(client.getClientId()))) {
      throw new SecurityException(client.getClientId() + " may not read the output of " + id);
    }
    var unused =
        requireNonNull(service)
            .admit(
                question.credentials(secret),
                new ServiceOutputs(
                    getBlockResolver(), BlockHandlers.executorsOf(getBlockResolver()), id))
            .whenComplete(
                (answer, failure) -> {
                  if (failure == null) {
                    callback.onSuccess(ByteBuffer.wrap(answer));
                  } else {
                    callback.onFailure(failure);
                  }
                });
  }

  @Override
  public void applicationRemoved(String appId, boolean cleanupLocalDirs) {
    stock.applicationRemoved(appId, cleanupLocalDirs);
    if (service != null) {
      service.release(appId);
    }
  }

  @Override
  public StreamManager getStreamManager() {
    return streams;
  }

  @Override
  public MetricSet getAllMetrics() {
    Map<String, Metric> metrics = new HashMap<>(stock.getAllMetrics().getMetrics());
    for (DiskUse use : DiskUse.values()) {
      metrics.put(use.label(), (Gauge<Long>) use::total);
    }
    return () -> metrics;
  }

  @Override
  public void close() {
    try (service) {
      stock.close();
    }
  }
}
