package io.rdmashuffle.transport.connection;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.transport.api.Resources;
import io.rdmashuffle.transport.verbs.CmChannel;
import io.rdmashuffle.transport.verbs.CmId;
import io.rdmashuffle.transport.verbs.CompletionChannel;
import io.rdmashuffle.transport.verbs.CompletionQueue;
import io.rdmashuffle.transport.verbs.Context;
import io.rdmashuffle.transport.verbs.DeviceLimits;
import io.rdmashuffle.transport.verbs.ProtectionDomain;
import io.rdmashuffle.transport.verbs.QueuePair;
import java.io.IOException;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/** A device with a working address on it, and the resources that all its connections share. */
public final class Device implements AutoCloseable {

  final CmChannel channel;
  final CmId listener;
  final Context context;
  final CompletionChannel notifications;
  final int completionCapacity;
  private final @Nullable CmId seat;
  private final Choice choice;
  private final DeviceLimits limits;
  private final int listeningPort;
  private final ProtectionDomain domain;

  /** Takes over the channel, the bound id and the seat, if any, unless it throws. */
  Device(
      CmChannel channel,
      CmId listener,
      @Nullable CmId seat,
      Choice choice,
      boolean relaxedOrdering,
      int wantedCompletions)
      throws IOException {
    this.channel = channel;
    this.listener = listener;
    this.seat = seat;
    this.choice = choice;
    context = requireNonNull(listener.context());
    limits = context.limits(listener.devicePort());
    if (!limits.portActive()) {
      throw new IOException("its port is down");
    }
    completionCapacity = Math.min(wantedCompletions, limits.completions());
    try (Resources opened = new Resources()) {
      domain = opened.add(new ProtectionDomain(context, relaxedOrdering));
      notifications = opened.add(new CompletionChannel(context));
      // Not every device has reliable connections, nor listens on every address that it binds.
      try (CompletionQueue trial = new CompletionQueue(context, 2, null)) {
        new QueuePair(listener, domain, trial, 1, null, 1).close();
      }
      listeningPort = listener.listen();
      opened.handOver();
    }
  }

  public String name() {
    return context.deviceName();
  }

  public InetAddress address() {
    return choice.port().address();
  }

  public int listeningPort() {
    return listeningPort;
  }

  public Choice choice() {
    return choice;
  }

  public DeviceLimits limits() {
    return limits;
  }

  public ProtectionDomain domain() {
    return domain;
  }

  @Override
  public void close() {
    notifications.close();
    // librdmacm closes a removed device's context with its last id.
    domain.closeThen(
        () -> {
          if (seat != null) {
            seat.close();
          }
          listener.close();
          channel.close();
        });
  }
}
