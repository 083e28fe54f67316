package io.rdmashuffle.spark.read;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Groups a task's remote blocks into requests, and lets them out within Spark's limits. A block is
 * in flight from its request until the task takes it.
 */
final class RequestQueue {
  /** Blocks of one server. */
  static final class Request {
    final List<Address> blocks;
    final long bytes;
    final int retries;
    private final Server server;
    private final List<Address> toRepeat = new ArrayList<>();
    private int untaken;
    private long turn;

    private Request(Server server, List<Address> blocks, int retries) {
      this.server = server;
      this.blocks = blocks;
      this.retries = retries;
      bytes = blocks.stream().mapToLong(Address::estimatedBytes).sum();
      untaken = blocks.size();
    }
  }

  private static final class Server {
    final Deque<Request> heldBack = new ArrayDeque<>(1);
    int requests;
    int blocksInFlight;
  }

  private final ReadSettings limits;
  private final Deque<Request> waiting;
  private long bytesInFlight;
  private int requestsInFlight;

  RequestQueue(ReadSettings limits, ReadRange range, List<List<Address>> byServer) {
    this.limits = limits;
    List<Request> requests = new ArrayList<>();
    for (List<Address> blocks : byServer) {
      Server server = new Server();
      int first = 0;
      long bytes = 0;
      for (int end = 1; end <= blocks.size(); end++) {
        bytes += blocks.get(end - 1).estimatedBytes();
        if (end == blocks.size()
            || bytes >= limits.requestBytes()
            || end - first == limits.maxBlocksPerServer()
            // Spark's request has room for only one batch of each map.
            || (blocks.get(end).isBatch()
                && blocks.get(end).mapId() == blocks.get(end - 1).mapId())) {
          requests.add(new Request(server, blocks.subList(first, end), 0));
          first = end;
          bytes = 0;
        }
      }
    }
    if (requests.size() > 1) {
      sort(requests, convoyOf(range, requests));
    }
    waiting = new ArrayDeque<>(requests);
  }

  private Convoy convoyOf(ReadRange range, List<Request> requests) {
    long bytes = requests.stream().mapToLong(request -> request.bytes).sum();
    long blocks = requests.stream().mapToLong(request -> request.blocks.size()).sum();
    Address any = requests.get(0).blocks.get(0);
    int partitions = range.endPartition() - range.startPartition();
    return Convoy.of(
        any.shuffleId(),
        range.startPartition(),
        partitions,
        bytes / blocks * (any.isBatch() ? 1 : partitions),
        Math.min(
            limits.maxRequestsInFlight(), limits.maxBytesInFlight() / (bytes / requests.size())));
  }

  private static void sort(List<Request> requests, Convoy convoy) {
    for (Request request : requests) {
      request.turn =
          convoy.turnOf(request.blocks.get(0).server().executorId(), request.server.requests++);
    }
    requests.sort(Comparator.comparingLong(request -> request.turn));
  }

  /** The next request that may be sent now, if any. It is then in flight. */
  @Nullable Request poll() {
    while (!waiting.isEmpty() && fitsTask(waiting.getFirst())) {
      Request request = waiting.removeFirst();
      if (fitsServer(request)) {
        request.server.blocksInFlight += request.blocks.size();
        bytesInFlight += request.bytes;
        requestsInFlight++;
        return request;
      }
      request.server.heldBack.add(request);
    }
    return null;
  }

  private boolean fitsTask(Request request) {
    return isIdle()
        || (requestsInFlight < limits.maxRequestsInFlight()
            && bytesInFlight + request.bytes <= limits.maxBytesInFlight());
  }

  private boolean fitsServer(Request request) {
    return request.blocks.size() <= limits.maxBlocksPerServer() - request.server.blocksInFlight;
  }

  /** Whether nothing is in flight. If {@link #poll} then has nothing either, all is done. */
  boolean isIdle() {
    return requestsInFlight == 0;
  }

  /** Returns whether that was the request's last block. */
  boolean onTaken(Request request, Address block, boolean mustRepeat) {
    Server server = request.server;
    bytesInFlight -= block.estimatedBytes();
    server.blocksInFlight--;
    if (!server.heldBack.isEmpty() && fitsServer(server.heldBack.getFirst())) {
      waiting.addFirst(server.heldBack.removeFirst());
    }
    if (mustRepeat) {
      request.toRepeat.add(block);
    }
    if (--request.untaken > 0) {
      return false;
    }
    requestsInFlight--;
    if (!request.toRepeat.isEmpty()) {
      waiting.addFirst(new Request(server, request.toRepeat, request.retries + 1));
    }
    return true;
  }
}
