package io.rdmashuffle.transport.fetch;

import io.rdmashuffle.transport.api.BlockRequest;
import io.rdmashuffle.transport.api.FallbackReason;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One request, from the caller's call until its last block. It can outlive a connection, so it
 * knows how much of each block the receiver has been given.
 */
final class PendingFetch {
  final BlockRequest request;

  private final Delivery delivery;
  private final Deadline deadline;
  private final long windowBytes;
  private final Runnable onWindow;
  private final BitSet settled;

  /** Arrived, but not yet delivered. A slow receiver must not fill the pool. */
  private final AtomicLong undeliveredBytes = new AtomicLong();

  // For each block that has begun and not ended: what was handed on, and what of that comes again.
  private final Map<Integer, Long> handedBytes = new HashMap<>(2);
  private Map<Integer, Long> repeatedBytes = Map.of();

  private @Nullable Piece firstArrived;
  private @Nullable Piece lastArrived;
  private long arrivedBytes;
  private volatile boolean awaitsWindow;
  private boolean progressed;
  private boolean wasRefused;

  /** {@code onWindow} runs, on any thread, when the receiver has made room for more. */
  PendingFetch(
      BlockRequest request,
      Delivery delivery,
      Deadline deadline,
      long windowBytes,
      Runnable onWindow) {
    this.request = request;
    this.delivery = delivery;
    this.deadline = deadline;
    this.windowBytes = windowBytes;
    this.onWindow = onWindow;
    settled = new BitSet(request.size());
  }

  boolean isOver() {
    return delivery.isOver();
  }

  /** Whether an earlier attempt has ended the block. */
  boolean isSettled(int block) {
    return settled.get(block);
  }

  /** Whether there is room for more than the bytes that are on their way. */
  boolean hasWindow(long postedBytes) {
    if (undeliveredBytes.get() + postedBytes < windowBytes) {
      return true;
    }
    awaitsWindow = true;
    // The receiver may have made room before it could see that.
    return undeliveredBytes.get() + postedBytes < windowBytes;
  }

  void onConnected(long now) {
    deadline.onConnected(now);
  }

  /** Something of its own has come from the peer. */
  void onProgress() {
    progressed = true;
  }

  /** Call it once a tick. */
  boolean isLate(long now) {
    if (progressed) {
      progressed = false;
      deadline.extend(now - 1);
    }
    return deadline.hasPassed(now);
  }

  /**
   * One of its READs was refused. Says whether locations that have gone stale can explain that: the
   * next attempt has fresh ones, so they can explain it only once.
   */
  boolean excuseRefusal() {
    boolean excused = !wasRefused || isOver();
    wasRefused = true;
    return excused;
  }

  /** The next attempt fetches each unsettled block from its start. */
  void restart() {
    flush();
    repeatedBytes = new HashMap<>(handedBytes);
  }

  void arrived(Piece piece) {
    progressed = true;
    if (isOver() || isSettled(piece.block) || !dropRepeatedBytes(piece)) {
      piece.release();
      return;
    }
    if (!piece.isLast()) {
      handedBytes.merge(piece.block, (long) piece.length(), Long::sum);
    } else {
      settled.set(piece.block);
      if (!handedBytes.isEmpty()) {
        handedBytes.remove(piece.block);
      }
    }
    if (lastArrived == null) {
      firstArrived = piece;
    } else {
      lastArrived.next = piece;
    }
    lastArrived = piece;
    arrivedBytes += piece.length();
    undeliveredBytes.addAndGet(piece.length());
  }

  /** Says whether any of the piece is new. */
  private boolean dropRepeatedBytes(Piece piece) {
    Long repeated = repeatedBytes.isEmpty() ? null : repeatedBytes.remove(piece.block);
    if (repeated == null) {
      return true;
    }
    if (repeated < piece.length()) {
      piece.skip(repeated.intValue());
      return true;
    }
    if (piece.isLast()) {
      // The block has shrunk, so its file is not the one that we began with.
      handBack(FallbackReason.NOT_SERVED, piece.block);
    } else {
      repeatedBytes.put(piece.block, repeated - piece.length());
    }
    return false;
  }

  void handBack(FallbackReason reason, int... blocks) {
    flush();
    IntStream.of(blocks).forEach(settled::set);
    delivery.fail(blocks, reason);
  }

  void fail(FallbackReason reason) {
    flush();
    settled.set(0, request.size());
    delivery.failRest(reason);
  }

  /** Hands over what has arrived as one batch, which costs one wake-up. Says whether any had. */
  boolean flush() {
    if (firstArrived == null) {
      return false;
    }
    long bytes = arrivedBytes;
    delivery.deliver(
        firstArrived,
        () -> {
          undeliveredBytes.addAndGet(-bytes);
          if (awaitsWindow) {
            awaitsWindow = false;
            onWindow.run();
          }
        });
    firstArrived = null;
    lastArrived = null;
    arrivedBytes = 0;
    return true;
  }
}
