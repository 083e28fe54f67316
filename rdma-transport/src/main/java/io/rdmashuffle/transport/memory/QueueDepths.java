package io.rdmashuffle.transport.memory;

import io.rdmashuffle.transport.protocol.Message;

/**
 * Sizes send queues, which cards charge to the memlock limit. Only a reader gains from a deep one,
 * and deep ones take at most a quarter of the room, so that later peers still fit.
 */
public final class QueueDepths {
  /** All that a server can have to post: a WRITE and a SEND for each request. One page on mlx5. */
  private static final int SHALLOW = 2 * Message.MAX_OUTSTANDING;

  /** Twice mlx5's, and about bnxt_re's. */
  private static final int REQUEST_BYTES = 512;

  private final int deep;
  private long deepLeft;

  public QueueDepths(int wanted, long roomBytes) {
    deep = wanted;
    deepLeft = Math.max(1, roomBytes / 4 / REQUEST_BYTES / wanted);
  }

  public int take(boolean fetches) {
    if (!fetches || deep <= SHALLOW || deepLeft == 0) {
      return Math.min(deep, SHALLOW);
    }
    deepLeft--;
    return deep;
  }

  public void giveBack(int depth) {
    deepLeft += depth > SHALLOW ? 1 : 0;
  }
}
