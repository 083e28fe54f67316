package io.rdmashuffle.spark.fetch;

import io.rdmashuffle.spark.report.TaskCounts;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.jspecify.annotations.Nullable;

/** A block that came over RDMA and is being read, so that it can be checked if it seems damaged. */
public final class RdmaBlock {
  /** Where a list of blocks came from. */
  interface Origin {
    String describe(int index);

    /** The result has been retained. Blocks while Spark connects. */
    CompletableFuture<ManagedBuffer> fetchCopy(int index);
  }

  private final Origin origin;
  private final int index;
  private final ManagedBuffer bytes;
  private final Trust trust;
  private final TaskCounts counts;
  private volatile @Nullable CompletableFuture<ManagedBuffer> copy;

  RdmaBlock(Origin origin, int index, ManagedBuffer bytes, Trust trust, TaskCounts counts) {
    this.counts = counts;
    this.origin = origin;
    this.index = index;
    this.bytes = bytes;
    this.trust = trust;
  }

  /** Fetches it again over TCP, and compares. Blocks, so it is for the task's thread. */
  public boolean differsFromTcpCopy() throws IOException {
    return !trust.confirms(origin.describe(index), bytes, tcpCopy(), counts);
  }

  /** It stays valid until {@link #close}. */
  public ManagedBuffer tcpCopy() throws IOException {
    CompletableFuture<ManagedBuffer> fetched = copy;
    if (fetched == null) {
      copy = fetched = origin.fetchCopy(index);
    }
    try {
      return fetched.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    } catch (ExecutionException e) {
      throw new IOException(
          "can't fetch " + origin.describe(index) + " over TCP, to check it", e.getCause());
    }
  }

  /** Nobody reads it any more. */
  public void close() {
    CompletableFuture<ManagedBuffer> fetched = copy;
    if (fetched != null) {
      var unused = fetched.thenAccept(ManagedBuffer::release);
    }
  }
}
