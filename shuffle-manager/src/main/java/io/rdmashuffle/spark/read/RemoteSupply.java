package io.rdmashuffle.spark.read;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.netty.util.internal.OutOfDirectMemoryError;
import io.rdmashuffle.spark.fetch.RdmaBlock;
import io.rdmashuffle.spark.fetch.WantedBlock;
import io.rdmashuffle.spark.read.RequestQueue.Request;
import io.rdmashuffle.transport.api.BlockRequest;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.storage.ShuffleBlockFetcherIterator$;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/**
 * The blocks of a task that must be fetched, in the order of their arrival. For the reading thread,
 * except that any may {@link #abandon} it.
 */
final class RemoteSupply {
  /** Has the flag by which all of an executor's readers hold back while Netty is out of memory. */
  private static final ShuffleBlockFetcherIterator$ SPARK = ShuffleBlockFetcherIterator$.MODULE$;

  private final ReaderContext reading;
  private final ShuffleReadMetricsReporter metrics;
  private final RequestQueue requests;
  private final Downloads downloads;

  /** Also the lock for what other threads touch. */
  private final Deque<Fetch> ended = new ArrayDeque<>();

  private boolean isAbandoned;
  private long uncountedWaitNanos;

  RemoteSupply(ReaderContext reading, ReadRange range, List<List<Address>> byServer) {
    this.reading = reading;
    this.metrics = reading.metrics();
    requests = new RequestQueue(reading.settings(), range, byServer);
    downloads = new Downloads(reading.env().blockManager().diskBlockManager());
  }

  /** Sends what the limits allow. */
  void send() {
    if (SPARK.isNettyOOMOnShuffle().get()) {
      if (!requests.isIdle()) {
        return;
      }
      SPARK.resetNettyOOMFlagIfPossible(0);
    }
    for (Request request = requests.poll(); request != null; request = requests.poll()) {
      send(request);
    }
  }

  private void send(Request request) {
    long start = System.nanoTime();
    int count = request.blocks.size();
    Address first = request.blocks.get(0);
    BlockRequest names =
        new BlockRequest(first.shuffleId(), new long[count], new int[count], new int[count]);
    List<Fetch> fetches = new ArrayList<>(count);
    for (int i = 0; i < count; i++) {
      Address block = request.blocks.get(i);
      names.mapIds()[i] = block.mapId();
      names.starts()[i] = block.start();
      names.ends()[i] = block.end();
      fetches.add(new Fetch(request, block, start));
    }
    boolean toDisk = request.bytes > reading.settings().maxBytesToMemory();
    reading.fetches().fetch(first.server(), fetches, names, toDisk ? downloads : null);
    countWait(start);
  }

  /** Null if all have been taken or, unless it may wait, if none is here yet. */
  @Nullable FetchedBlock next(boolean mayWait) throws IOException {
    for (send(); !requests.isIdle(); send()) {
      Fetch fetch = takeEnded(mayWait);
      if (fetch == null) {
        return null;
      }
      if (fetch.failure != null && !fetch.mustRepeat()) {
        String message =
            fetch.failure instanceof OutOfDirectMemoryError
                ? "Block %s fetch failed after %d retries due to Netty OOM"
                    .formatted(fetch.name(), fetch.request.retries)
                : fetch.failure.getMessage();
        throw reading.fetchFailed(fetch.address, message, fetch.failure);
      }
      if (requests.onTaken(fetch.request, fetch.address, fetch.block == null)) {
        metrics.incRemoteReqsDuration(NANOSECONDS.toMillis(fetch.endNanos - fetch.startNanos));
        SPARK.resetNettyOOMFlagIfPossible(reading.settings().maxBytesToMemory());
      }
      if (fetch.block != null) {
        count(fetch.block);
        return fetch.block;
      }
    }
    return null;
  }

  private @Nullable Fetch takeEnded(boolean mayWait) throws IOException {
    synchronized (ended) {
      while (mayWait && ended.isEmpty() && !isAbandoned) {
        long start = System.nanoTime();
        try {
          ended.wait();
        } catch (InterruptedException e) {
          Platform.throwException(e);
        } finally {
          countWait(start);
        }
      }
      if (isAbandoned) {
        throw new IOException("the task has ended");
      }
      return ended.poll();
    }
  }

  /** Spark counts whole milliseconds, and most waits are shorter. */
  private void countWait(long startNanos) {
    uncountedWaitNanos += System.nanoTime() - startNanos;
    metrics.incFetchWaitTime(uncountedWaitNanos / 1_000_000);
    uncountedWaitNanos %= 1_000_000;
  }

  private void count(FetchedBlock.InBuffer block) {
    metrics.incRemoteBlocksFetched(1);
    metrics.incRemoteBytesRead(block.size());
    if (block.bytes() instanceof FileSegmentManagedBuffer) {
      metrics.incRemoteBytesReadToDisk(block.size());
    }
  }

  /** Takes no more blocks, and wakes the reading thread if it is waiting for one. */
  void abandon() {
    synchronized (ended) {
      isAbandoned = true;
      ended.notifyAll();
    }
  }

  /** Releases the blocks that came and were not taken. */
  void close() {
    abandon();
    for (Fetch fetch = ended.poll(); fetch != null; fetch = ended.poll()) {
      if (fetch.block != null) {
        count(fetch.block);
        fetch.block.release();
      }
    }
    downloads.close();
  }

  /** One try at one block. Only its first outcome counts. */
  private final class Fetch implements WantedBlock {
    final Request request;
    final Address address;
    final long startNanos;
    long endNanos;
    FetchedBlock.@Nullable InBuffer block;
    @Nullable Throwable failure;

    Fetch(Request request, Address address, long startNanos) {
      this.request = request;
      this.address = address;
      this.startNanos = startNanos;
    }

    @Override
    public String name() {
      return address.id().name();
    }

    @Override
    public void onArrival(ManagedBuffer bytes, @Nullable RdmaBlock viaRdma) {
      synchronized (ended) {
        if (isAwaited()) {
          block = new FetchedBlock.InBuffer(address, bytes.retain(), viaRdma);
          ended.addLast(this);
          signal();
        }
      }
    }

    @Override
    public void onFailure(Throwable cause) {
      synchronized (ended) {
        if (isAwaited()) {
          failure = requireNonNull(cause);
          if (mustRepeat()) {
            SPARK.isNettyOOMOnShuffle().set(true);
          }
          // Ahead of the blocks, whose work a failure would waste.
          ended.addFirst(this);
          signal();
        }
      }
    }

    private boolean isAwaited() {
      return !isAbandoned && block == null && failure == null;
    }

    private void signal() {
      endNanos = System.nanoTime();
      ended.notifyAll();
    }

    boolean mustRepeat() {
      return failure instanceof OutOfDirectMemoryError
          && request.retries < reading.settings().maxRetriesForMemory();
    }
  }
}
