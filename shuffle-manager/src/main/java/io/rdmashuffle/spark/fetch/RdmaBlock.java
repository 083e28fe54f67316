package io.rdmashuffle.spark.fetch;

import java.io.IOException;
import java.io.InputStream;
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
  private volatile @Nullable CompletableFuture<ManagedBuffer> copy;
  private @Nullable Boolean confirmed;

  RdmaBlock(Origin origin, int index, ManagedBuffer bytes, Trust trust) {
    this.origin = origin;
    this.index = index;
    this.bytes = bytes;
    this.trust = trust;
  }

  /** Whether some block has been found corrupt since this one arrived. */
  public boolean isSuspect() {
    return trust.isLost();
  }

  boolean wasChecked() {
    return copy != null;
  }

  /**
   * Fetches it again over TCP, the first time, and compares. Blocks, so it is for the task's
   * thread.
   */
  public boolean differsFromTcpCopy() throws IOException {
    if (confirmed == null) {
      confirmed = trust.confirms(origin.describe(index), bytes, tcpCopy());
    }
    return !confirmed;
  }

  /** The task fails either way, but if RDMA is to blame its next attempt here uses TCP. */
  public void checkAfter(Throwable failure) {
    try {
      if (differsFromTcpCopy()) {
        failure.addSuppressed(new IOException("RDMA had changed this block's bytes"));
      }
    } catch (IOException e) {
      failure.addSuppressed(e);
    }
  }

  /** The bytes that RDMA brought, from their start. */
  public InputStream reopen() throws IOException {
    return bytes.createInputStream();
  }

  public InputStream openTcpCopy() throws IOException {
    return Trust.streamOf(tcpCopy());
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
