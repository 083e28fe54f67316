package org.apache.spark.shuffle.rdma;

import com.codahale.metrics.MetricSet;
import io.rdmashuffle.transport.RdmaService;
import io.rdmashuffle.transport.api.Configuration;
import io.rdmashuffle.transport.api.Host;
import io.rdmashuffle.transport.api.Key;
import io.rdmashuffle.transport.api.Settings;
import java.nio.ByteBuffer;
import org.apache.spark.network.client.MergedBlockMetaResponseCallback;
import org.apache.spark.network.client.RpcResponseCallback;
import org.apache.spark.network.client.StreamCallbackWithID;
import org.apache.spark.network.client.TransportClient;
import org.apache.spark.network.protocol.MergedBlockMetaRequest;
import org.apache.spark.network.sasl.SecretKeyHolder;
import org.apache.spark.network.server.OneForOneStreamManager;
import org.apache.spark.network.shuffle.ExternalBlockHandler;
import org.apache.spark.network.util.TransportConf;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers a {@link ServiceQuestion}, and leaves all else to the handler that Spark built, whose
 * constructors and checks differ between releases.
 */
final class ServiceHandler extends ExternalBlockHandler {
  private static final Logger LOG = LoggerFactory.getLogger(ServiceHandler.class);

  private final ExternalBlockHandler stock;
  private final RdmaService service;
  private final @Nullable SecretKeyHolder secrets;

  private ServiceHandler(
      ExternalBlockHandler stock, RdmaService service, @Nullable SecretKeyHolder secrets) {
    super((OneForOneStreamManager) stock.getStreamManager(), stock.getBlockResolver());
    this.stock = stock;
    this.service = service;
    this.secrets = secrets;
  }

  /**
   * The stock handler itself if RDMA must not be used. Without authentication there are no secrets.
   */
  static ExternalBlockHandler around(
      ExternalBlockHandler stock,
      TransportConf conf,
      Configuration configuration,
      @Nullable SecretKeyHolder secrets) {
    if (configuration.mode() == Settings.Mode.OFF) {
      LOG.info(
          "RDMA is off for the shuffle service, using TCP: {}mode is off.", SparkSettings.PREFIX);
      return stock;
    }
    configuration.warnings().forEach(LOG::warn);
    Settings settings = configuration.settings();
    boolean required = configuration.mode() == Settings.Mode.REQUIRED;
    // Only an application knows whether its files are encrypted, so its executors judge that.
    if ((conf.sslRpcEnabled() || conf.encryptionEnabled() || conf.saslServerAlwaysEncrypt())
        && !settings.encryptionPolicy().allowsRdma(true)) {
      String why =
          "it encrypts its connections, and RDMA would bypass that. Set %s=encryptedFiles."
              .formatted(settings.nameOf(Key.ENCRYPTION_POLICY));
      if (required) {
        throw new IllegalStateException(
            settings.nameOf(Key.MODE)
                + " is required, but the shuffle service can't start RDMA: "
                + why);
      }
      LOG.warn("RDMA is off for the shuffle service, using TCP: {}", why);
      return stock;
    }
    return new ServiceHandler(
        stock, RdmaService.start(settings, required, Host.ofService(), LOG::info), secrets);
  }

  @Override
  public void receive(TransportClient client, ByteBuffer message, RpcResponseCallback callback) {
    ServiceQuestion.decode(message)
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
        service
            .admit(question.credentials(secret), ServiceOutputs.of(getBlockResolver(), id))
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
    service.release(appId);
  }

  @Override
  public void close() {
    try (service) {
      stock.close();
    }
  }

  @Override
  public StreamCallbackWithID receiveStream(
      TransportClient client, ByteBuffer header, RpcResponseCallback callback) {
    return stock.receiveStream(client, header, callback);
  }

  @Override
  public void receiveMergeBlockMetaReq(
      TransportClient client,
      MergedBlockMetaRequest request,
      MergedBlockMetaResponseCallback callback) {
    stock.receiveMergeBlockMetaReq(client, request, callback);
  }

  @Override
  public void validateLocalDirs(String[] localDirs, String appId) {
    stock.validateLocalDirs(localDirs, appId);
  }

  @Override
  public void executorRemoved(String executorId, String appId) {
    stock.executorRemoved(executorId, appId);
  }

  @Override
  public MetricSet getAllMetrics() {
    return stock.getAllMetrics();
  }

  @Override
  public void channelActive(TransportClient client) {
    stock.channelActive(client);
  }

  @Override
  public void channelInactive(TransportClient client) {
    stock.channelInactive(client);
  }

  @Override
  public void exceptionCaught(Throwable cause, TransportClient client) {
    stock.exceptionCaught(cause, client);
  }
}
