package io.rdmashuffle.transport.connection;

import io.rdmashuffle.transport.protocol.Message;
import io.rdmashuffle.transport.verbs.CompletionQueue;
import io.rdmashuffle.transport.verbs.VerbsException;
import java.util.ArrayList;
import java.util.List;

/**
 * The CQs of a device's connections. Most cards need one. A card with small CQs and no SRQ, such as
 * MANA, gets another whenever the receives of its connections would crowd out their sends.
 */
public final class Completions implements AutoCloseable {
  /** One CQ. When a QP fails even unsignalled work completes, so each request needs a place. */
  static final class Queue {
    final CompletionQueue verbs;
    int connections;
    int placesForSends;
    private boolean isArmed;

    private Queue(CompletionQueue verbs, int placesForSends) {
      this.verbs = verbs;
      this.placesForSends = placesForSends;
    }
  }

  final List<Queue> queues = new ArrayList<>();
  private final Device device;
  private final int placesForSends;
  private final int connectionsPerQueue;

  /** {@code receives} is how many can be posted in all, on an SRQ or else on the QPs. */
  public Completions(Device device, int receives) throws VerbsException {
    this.device = device;
    int placesForReceives = Math.min(receives, device.completionCapacity / 2);
    placesForSends = device.completionCapacity - placesForReceives;
    connectionsPerQueue =
        placesForReceives == receives
            ? Integer.MAX_VALUE
            : placesForReceives / Message.MAX_OUTSTANDING;
    addQueue();
  }

  private Queue addQueue() throws VerbsException {
    Queue queue =
        new Queue(
            new CompletionQueue(device.context, device.completionCapacity, device.notifications),
            placesForSends);
    queues.add(queue);
    return queue;
  }

  Queue withRoomForConnection() throws VerbsException {
    for (Queue queue : queues) {
      if (queue.connections < connectionsPerQueue) {
        return queue;
      }
    }
    return addQueue();
  }

  boolean includes(long address) {
    return queues.stream().anyMatch(queue -> queue.verbs.address() == address);
  }

  boolean areAwaited() {
    for (int i = 0; i < queues.size(); i++) {
      if (queues.get(i).placesForSends < placesForSends) {
        return true;
      }
    }
    return false;
  }

  /** Has each queue notify of its next completion, and says whether any had to be told. */
  boolean arm() throws VerbsException {
    boolean any = false;
    for (int i = 0; i < queues.size(); i++) {
      Queue queue = queues.get(i);
      if (!queue.isArmed) {
        queue.verbs.arm();
        queue.isArmed = true;
        any = true;
      }
    }
    return any;
  }

  void takeNotification() throws VerbsException {
    long address = device.notifications.takeNotification();
    for (int i = 0; i < queues.size(); i++) {
      queues.get(i).isArmed &= queues.get(i).verbs.address() != address;
    }
  }

  @Override
  public void close() {
    queues.forEach(queue -> queue.verbs.close());
  }
}
