package io.rdmashuffle.transport.fetch;

import io.rdmashuffle.transport.api.BlockRequest;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.memory.Slab;
import io.rdmashuffle.transport.protocol.Message;
import io.rdmashuffle.transport.protocol.PushReply;
import io.rdmashuffle.transport.protocol.Slot;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Has up to one request's worth of blocks pushed. The first reply gives all their lengths; from
 * then on we know what each slot will hold, and can ask for several at once.
 */
final class PushBatch {
  private final PendingFetch fetch;
  private final int stream;
  private final int[] blocks;
  private final Runnable onAnswered;
  private final PushCursor unasked = new PushCursor();
  private long @Nullable [] lengths;
  private boolean started;
  private boolean givenUp;

  PushBatch(PendingFetch fetch, int stream, int[] blocks, Runnable onAnswered) {
    this.stream = stream;
    this.onAnswered = onAnswered;
    this.fetch = fetch;
    this.blocks = blocks;
  }

  boolean isAllAsked() {
    return givenUp || unasked.block() == blocks.length;
  }

  /** Asks for one more slot's worth if it can, and says whether it did. */
  boolean ask(Exchanges exchanges) {
    if (isAllAsked() || (started && lengths == null)) {
      return false;
    }
    int first = unasked.block();
    return exchanges.start(
        this::nextRequest, (request, slab, reply) -> onReply(first, request, slab, reply));
  }

  private Message.Push nextRequest(Slot slot) {
    int first = unasked.block();
    long skipBytes = unasked.offset();
    int count = (lengths == null ? blocks.length : advance(lengths, slot)) - first;
    started = true;
    BlockRequest asked = count == fetch.request.size() ? fetch.request : select(first, count);
    return new Message.Push(
        asked.shuffleId(), stream, slot, skipBytes, asked.mapIds(), asked.starts(), asked.ends());
  }

  private BlockRequest select(int first, int count) {
    BlockRequest all = fetch.request;
    BlockRequest some =
        new BlockRequest(all.shuffleId(), new long[count], new int[count], new int[count]);
    for (int i = 0; i < count; i++) {
      some.mapIds()[i] = all.mapIds()[blocks[first + i]];
      some.starts()[i] = all.starts()[blocks[first + i]];
      some.ends()[i] = all.ends()[blocks[first + i]];
    }
    return some;
  }

  private int advance(long[] known, Slot slot) {
    return unasked.advance(known, PushReply.dataCapacity(slot.sizeBytes()));
  }

  private void onReply(int first, Message.Push request, Slab slab, ByteBuffer reply)
      throws ProtocolException {
    onAnswered.run();
    long[] told = PushReply.decodeLengths(reply, request);
    if (lengths == null) {
      lengths = told;
      advance(told, request.slot());
    } else if (!Arrays.equals(told, 0, told.length, lengths, first, first + told.length)) {
      // A file went away, so the slots that we asked for no longer line up.
      givenUp = true;
      fetch.handBack(FallbackReason.NOT_SERVED, blocks);
      return;
    }
    for (int i = 0; i < told.length; i++) {
      long left = told[i] - (i == 0 ? request.skipBytes() : 0);
      int length = (int) Math.min(left, reply.remaining());
      if (told[i] == PushReply.NOT_SERVED) {
        fetch.handBack(FallbackReason.NOT_SERVED, blocks[first + i]);
      } else if (length > 0 || told[i] == 0) {
        slab.retain();
        fetch.arrived(
            new Piece(null, blocks[first + i], slab, reply.position(), length, length == left));
        reply.position(reply.position() + length);
      }
    }
  }
}
