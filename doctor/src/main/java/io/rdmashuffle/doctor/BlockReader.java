package io.rdmashuffle.doctor;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.transport.RdmaTransport;
import io.rdmashuffle.transport.api.BlockReceiver;
import io.rdmashuffle.transport.api.BlockRequest;
import io.rdmashuffle.transport.api.Chunk;
import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Status;
import io.rdmashuffle.transport.api.TransportListener;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Fetches blocks of the probe's file, and checks them. */
final class BlockReader implements TransportListener {
  private static final Duration FAULT_NEWS_DELAY = Duration.ofMillis(500);

  private final BlockingQueue<String> faults = new LinkedBlockingQueue<>();

  @Override
  public void onStatus(Status status) {}

  @Override
  public void onFault(Endpoint peer, FallbackReason reason, String explanation) {
    faults.add(explanation);
  }

  @Override
  public void onWarning(String message, @Nullable Throwable cause) {
    faults.add(message);
  }

  /**
   * Fetches a partition that many times over, in one request. Says whether any of it was pushed.
   */
  boolean fetch(RdmaTransport transport, Endpoint server, int sample, int partition, int times)
      throws IOException {
    int[] starts = new int[times];
    int[] ends = new int[times];
    Arrays.fill(starts, partition);
    Arrays.fill(ends, partition + 1);
    faults.clear();
    Checker checker = new Checker(partition, times);
    transport.fetch(
        server, new BlockRequest(sample, new long[times], starts, ends), checker, Runnable::run);
    try {
      return checker.done.join();
    } catch (CompletionException e) {
      throw new IOException(requireNonNull(e.getCause()).getMessage() + explanation(), e);
    }
  }

  /** It comes on another thread than the failed blocks, and may be a little behind them. */
  private String explanation() {
    try {
      String fault = faults.poll(FAULT_NEWS_DELAY.toNanos(), TimeUnit.NANOSECONDS);
      return fault == null ? "" : ": " + fault;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return "";
    }
  }

  private static final class Checker implements BlockReceiver {
    final CompletableFuture<Boolean> done = new CompletableFuture<>();
    private final int[] positions;
    private int blocksLeft;
    private boolean pushed;

    Checker(int partition, int blocks) {
      positions = new int[blocks];
      Arrays.fill(positions, SampleOutput.OFFSETS.get(partition));
      blocksLeft = blocks;
    }

    @Override
    public void onChunk(int block, Chunk chunk) {
      if (!chunk.bytes().equals(SampleOutput.CONTENT.slice(positions[block], chunk.length()))) {
        done.completeExceptionally(new IOException("the bytes arrived corrupted"));
      }
      positions[block] += chunk.length();
      pushed |= chunk.wasPushed();
      if (chunk.isLast() && --blocksLeft == 0) {
        done.complete(pushed);
      }
    }

    @Override
    public void onFailure(int[] blocks, FallbackReason reason) {
      done.completeExceptionally(new IOException("the transfer failed (" + reason.label() + ")"));
    }
  }
}
