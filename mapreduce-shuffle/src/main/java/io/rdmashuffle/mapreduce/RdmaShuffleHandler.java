package io.rdmashuffle.mapreduce;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ServerChannel;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.rdmashuffle.mapreduce.compat.NodeManagerMetrics;
import io.rdmashuffle.transport.RdmaService;
import io.rdmashuffle.transport.api.Causes;
import io.rdmashuffle.transport.api.Credentials;
import io.rdmashuffle.transport.api.Host;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import javax.crypto.SecretKey;
import org.apache.hadoop.mapred.ShuffleHandler;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.security.SecureShuffleUtils;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.yarn.server.api.ApplicationTerminationContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hadoop's shuffle service, which also serves over RDMA. Name it in {@code
 * yarn.nodemanager.aux-services.mapreduce_shuffle.class}.
 */
public final class RdmaShuffleHandler extends ShuffleHandler {
  private static final Logger LOG = LoggerFactory.getLogger(RdmaShuffleHandler.class);

  private final Causes traces = new Causes();
  private volatile @Nullable RdmaService service;

  /** Called by the NodeManager. */
  public RdmaShuffleHandler() {}

  @Override
  protected void serviceStart() throws Exception {
    service =
        HadoopSettings.readForNodeManager(getConfig(), LOG)
            .map(policy -> RdmaService.start(policy, Host.ofService(), LOG::info, LOG::warn))
            .orElse(null);
    super.serviceStart();
    if (!HadoopSettings.isOnForNodeManager(getConfig())) {
      return;
    }
    DefaultMetricsSystem.instance()
        .register(
            ReadAheadHandler.METRICS_NAME, "Reading of map outputs", ReadAheadHandler.METRICS);
    for (Channel channel : allChannels) {
      if (channel instanceof ServerChannel) {
        // Added from another thread, it would miss connections until the loop had noticed it.
        channel.eventLoop().submit(() -> channel.pipeline().addFirst(new Acceptor())).get();
      }
    }
  }

  @Override
  public void stopApplication(ApplicationTerminationContext application) {
    super.stopApplication(application);
    if (service != null) {
      service.release(application.getApplicationId().toString());
    }
  }

  @Override
  protected void serviceStop() throws Exception {
    if (service != null) {
      service.close();
    }
    DefaultMetricsSystem.instance().unregisterSource(ReadAheadHandler.METRICS_NAME);
    super.serviceStop();
  }

  private CompletableFuture<byte[]> answer(FullHttpRequest request) {
    Optional<ServedReport> report = ServedReport.parse(request.uri());
    String name =
        report
            .map(ServedReport::job)
            .orElseGet(() -> request.uri().substring(EndpointQuestion.PATH.length()));
    try {
      SecretKey secret = secretManager.retrieveTokenSecret(name);
      SecureShuffleUtils.verifyReply(
          request.headers().get(SecureShuffleUtils.HTTP_HEADER_URL_HASH, ""),
          request.uri(),
          secret);
      if (report.isPresent()) {
        NodeManagerMetrics.add(this, report.get().bytes(), report.get().rounds());
        return CompletableFuture.completedFuture(new byte[0]);
      }
      JobID job = JobID.forName(name);
      return requireNonNull(service)
          .admit(
              new Credentials(JobOutputs.applicationOf(job), secret.getEncoded()),
              new JobOutputs(
                  getAuxiliaryLocalPathHandler(), job, requireNonNull(userRsrc.get(name))));
    } catch (IOException | RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  /** Only the checks of the job and its secret throw IOException. */
  private FullHttpResponse failure(Channel reducer, Throwable cause) {
    if (cause instanceof IOException) {
      LOG.warn("Refused RDMA to {}: {}", reducer.remoteAddress(), cause.toString());
      return new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.UNAUTHORIZED);
    }
    LOG.warn(
        "Can't offer RDMA to %s: %s".formatted(reducer.remoteAddress(), cause),
        traces.ifNew(cause));
    return new DefaultFullHttpResponse(
        HttpVersion.HTTP_1_1, HttpResponseStatus.INTERNAL_SERVER_ERROR);
  }

  /** Sees each new connection before Hadoop has set it up. */
  private final class Acceptor extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext context, Object accepted) {
      ((Channel) accepted).pipeline().addFirst(new Installer());
      context.fireChannelRead(accepted);
    }
  }

  /** Once Hadoop has set up a connection, adds us where its requests and segments are whole. */
  private final class Installer extends ChannelInboundHandlerAdapter {
    @Override
    public void channelActive(ChannelHandlerContext context) {
      ChannelHandlerContext aggregator = context.pipeline().context(HttpObjectAggregator.class);
      if (aggregator != null && service != null) {
        context.pipeline().addAfter(aggregator.name(), "rdma", new Answerer());
      }
      context.pipeline().addLast(new ReadAheadHandler());
      context.fireChannelActive().pipeline().remove(this);
    }
  }

  /**
   * Answers an {@link EndpointQuestion} or a {@link ServedReport}, and passes on all other
   * requests.
   */
  private final class Answerer extends SimpleChannelInboundHandler<FullHttpRequest> {
    @Override
    public boolean acceptInboundMessage(Object message) {
      return message instanceof FullHttpRequest request
          && (request.uri().startsWith(EndpointQuestion.PATH)
              || ServedReport.parse(request.uri()).isPresent());
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
      var unused =
          answer(request)
              .handle(
                  (body, cause) ->
                      cause != null
                          ? failure(context.channel(), cause)
                          : new DefaultFullHttpResponse(
                              HttpVersion.HTTP_1_1,
                              HttpResponseStatus.OK,
                              Unpooled.wrappedBuffer(body)))
              .thenAccept(
                  response ->
                      context.writeAndFlush(response).addListener(ChannelFutureListener.CLOSE));
    }
  }
}
