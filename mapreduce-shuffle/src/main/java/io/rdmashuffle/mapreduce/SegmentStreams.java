package io.rdmashuffle.mapreduce;

import io.rdmashuffle.transport.RdmaTransport;
import io.rdmashuffle.transport.api.BlockReceiver;
import io.rdmashuffle.transport.api.BlockRequest;
import io.rdmashuffle.transport.api.Chunk;
import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.FetchHandle;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The blocks of one request, as streams for one thread. That thread also runs the transport's
 * callbacks, when it needs more bytes, so a slow reader holds back its own request and no other.
 */
final class SegmentStreams implements BlockReceiver, AutoCloseable {
  private record Part(ByteBuffer bytes, @Nullable Chunk lender) {
    void release() {
      if (lender != null) {
        lender.release();
      }
    }
  }

  private final BlockingQueue<Runnable> callbacks = new LinkedBlockingQueue<>();
  private final FetchHandle fetch;
  private final List<Block> blocks;
  private boolean closed;

  /** Blocks that arrive early wait in memory, so a request for several must be small. */
  SegmentStreams(RdmaTransport transport, Endpoint peer, BlockRequest request) {
    blocks = Stream.generate(Block::new).limit(request.size()).toList();
    fetch = transport.fetch(peer, request, this, this::enqueue);
  }

  InputStream get(int block) {
    return blocks.get(block);
  }

  private synchronized void enqueue(Runnable callback) {
    if (closed) {
      // Cancelled, so it only gives buffers back.
      callback.run();
    } else {
      callbacks.add(callback);
    }
  }

  @Override
  public void onChunk(int index, Chunk chunk) {

    Block block = blocks.get(index);
    block.parts.add(
        chunk.keep()
            ? new Part(chunk.bytes(), chunk)
            : new Part(ByteBuffer.allocate(chunk.length()).put(chunk.bytes()).flip(), null));
    block.complete = chunk.isLast();
  }

  @Override
  public void onFailure(int[] failed, FallbackReason reason) {
    for (int index : failed) {
      blocks.get(index).failure = reason;
    }
  }

  /** Cancels what is still to come. */
  @Override
  public synchronized void close() {
    fetch.cancel();
    closed = true;
    blocks.forEach(block -> block.parts.forEach(Part::release));
    callbacks.forEach(Runnable::run);
  }

  private final class Block extends InputStream {
    final Queue<Part> parts = new ArrayDeque<>();
    boolean complete;
    @Nullable FallbackReason failure;

    @Override
    public int read() throws IOException {
      ByteBuffer bytes = next();
      return bytes == null ? -1 : Byte.toUnsignedInt(bytes.get());
    }

    @Override
    public int read(byte[] target, int offset, int wanted) throws IOException {
      ByteBuffer bytes = wanted == 0 ? ByteBuffer.allocate(0) : next();
      if (bytes == null) {
        return -1;
      }
      int length = Math.min(wanted, bytes.remaining());
      bytes.get(target, offset, length);
      return length;
    }

    /** Null at the end. The wait is bounded, since the transport ends every block in time. */
    private @Nullable ByteBuffer next() throws IOException {
      while (failure == null) {
        Part part = parts.peek();
        if (part != null && part.bytes.hasRemaining()) {
          return part.bytes;
        } else if (part != null) {
          parts.remove().release();
        } else if (complete) {
          return null;
        } else {
          try {
            callbacks.take().run();
          } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
          }
        }
      }
      throw new IOException(
          "the transport handed the segment back, for the reason " + failure.label());
    }
  }
}
