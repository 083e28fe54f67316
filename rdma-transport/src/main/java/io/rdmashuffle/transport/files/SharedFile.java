package io.rdmashuffle.transport.files;

import io.rdmashuffle.transport.verbs.HeldFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A file that many threads read at once. An interrupt of one closes the channel for all, so this
 * opens the file again and goes on. The thread stays interrupted, as after a stream's read.
 */
final class SharedFile implements AutoCloseable {
  /** Each further try takes another interrupt within one system call. */
  private static final int MAX_TRIES = 1000;

  private interface Call {
    long on(FileChannel channel) throws IOException;
  }

  private final Path path;
  private final @Nullable String owner;
  private final AtomicInteger references = new AtomicInteger(1);
  private volatile FileChannel channel;

  SharedFile(Path path, @Nullable String owner) throws IOException {
    this.path = path;
    this.owner = owner;
    channel = open(path, owner);
  }

  private static FileChannel open(Path path, @Nullable String owner) throws IOException {
    try (HeldFile held = HeldFile.of(path, owner)) {
      return FileChannel.open(held.path());
    }
  }

  long size() throws IOException {
    return uninterruptibly(FileChannel::size);
  }

  /** Fills what remains of the target. */
  void read(ByteBuffer target, long position) throws IOException {
    long origin = position - target.position();
    while (target.hasRemaining()) {
      if (uninterruptibly(file -> file.read(target, origin + target.position())) < 0) {
        // Not an EOFException, which deserializers take for the proper end of a block.
        throw new IOException(path + " ends before byte " + (origin + target.limit()));
      }
    }
  }

  private long uninterruptibly(Call call) throws IOException {
    boolean wasInterrupted = false;
    try {
      for (int tries = 1; ; tries++) {
        wasInterrupted |= Thread.interrupted();
        try {
          return call.on(channel);
        } catch (ClosedChannelException e) {
          if (tries == MAX_TRIES) {
            throw e;
          }
          reopen();
        }
      }
    } finally {
      if (wasInterrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private synchronized void reopen() throws IOException {
    if (!channel.isOpen()) {
      channel = open(path, owner);
    }
  }

  SharedFile retain() {
    references.incrementAndGet();
    return this;
  }

  /** Gives up one reference. The last one closes the file. */
  @Override
  public void close() {
    try {
      if (references.decrementAndGet() == 0) {
        channel.close();
      }
    } catch (IOException e) {
      // Nothing was written, so nothing is lost.
    }
  }
}
