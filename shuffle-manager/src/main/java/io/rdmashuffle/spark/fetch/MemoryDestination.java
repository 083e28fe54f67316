package io.rdmashuffle.spark.fetch;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.rdmashuffle.transport.api.Chunk;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A block that Spark reads straight from registered memory, or from a copy of the chunks that the
 * transport would not lend. Reading is locked against release, since Spark may release a block on
 * one thread while another reads it, and the memory then soon holds another block.
 */
final class MemoryDestination extends ManagedBuffer implements Destination {
  private record Part(ByteBuffer bytes, Runnable release) {}

  private final ByteBufAllocator allocator;
  private final List<Part> parts = new ArrayList<>(1);
  private long size;
  private int references = 1;

  MemoryDestination(ByteBufAllocator allocator) {
    this.allocator = allocator;
  }

  @Override
  public void append(Chunk chunk) {
    if (chunk.keep()) {
      parts.add(new Part(chunk.bytes(), chunk::release));
    } else {
      ByteBuf copy = allocator.buffer(chunk.length(), chunk.length()).writeBytes(chunk.bytes());
      parts.add(new Part(copy.nioBuffer(), copy::release));
    }
    size += chunk.length();
  }

  @Override
  public ManagedBuffer finish() {
    return this;
  }

  @Override
  public void handedOver() {
    release();
  }

  @Override
  public void discard() {
    release();
  }

  @Override
  public long size() {
    return size;
  }

  @Override
  public synchronized ManagedBuffer retain() {
    checkRetained();
    references++;
    return this;
  }

  @Override
  public synchronized ManagedBuffer release() {
    checkRetained();
    if (--references == 0) {
      parts.forEach(part -> part.release.run());
    }
    return this;
  }

  private void checkRetained() {
    if (references == 0) {
      throw new IllegalStateException("the block was already released");
    }
  }

  synchronized List<ByteBuffer> views() {
    checkRetained();
    List<ByteBuffer> views = new ArrayList<>(parts.size());
    parts.forEach(part -> views.add(part.bytes.duplicate()));
    return views;
  }

  /** A copy: a view could outlive the block. Spark's shuffle only streams. */
  @Override
  public ByteBuffer nioByteBuffer() throws IOException {
    return ByteBuffer.wrap(createInputStream().readAllBytes());
  }

  @Override
  public Object convertToNetty() throws IOException {
    return Unpooled.wrappedBuffer(nioByteBuffer());
  }

  @Override
  public Object convertToNettyForSsl() throws IOException {
    return convertToNetty();
  }

  @Override
  public InputStream createInputStream() {
    return new PartStream();
  }

  /** Closing it frees nothing: Spark releases the block itself, sometimes first. */
  private final class PartStream extends InputStream {
    private int part;
    private int offset;
    private long remaining = size;

    @Override
    public int read() throws IOException {
      synchronized (MemoryDestination.this) {
        ByteBuffer bytes = current();
        if (bytes == null) {
          return -1;
        }
        remaining--;
        return Byte.toUnsignedInt(bytes.get(offset++));
      }
    }

    @Override
    public int read(byte[] target, int from, int length) throws IOException {
      synchronized (MemoryDestination.this) {
        // Never short before the end, since Gluten's reader counts on that.
        int total = (int) Math.min(length, remaining);
        for (int done = 0; done < total; ) {
          ByteBuffer bytes = requireNonNull(current());
          int count = Math.min(total - done, bytes.limit() - offset);
          bytes.get(offset, target, from + done, count);
          offset += count;
          remaining -= count;
          done += count;
        }
        return total == 0 && length > 0 ? -1 : total;
      }
    }

    @Override
    public int available() {
      return (int) Math.min(remaining, Integer.MAX_VALUE);
    }

    private @Nullable ByteBuffer current() throws IOException {
      if (remaining == 0) {
        return null;
      }
      if (references == 0) {
        throw new IOException("the block was released");
      }
      while (offset == parts.get(part).bytes.limit()) {
        part++;
        offset = 0;
      }
      return parts.get(part).bytes;
    }
  }
}
