package io.rdmashuffle.benchmarks.scale;

import io.rdmashuffle.testing.MapOutputs;
import io.rdmashuffle.transport.api.BlockReceiver;
import io.rdmashuffle.transport.api.BlockRequest;
import io.rdmashuffle.transport.api.Chunk;
import io.rdmashuffle.transport.api.FallbackReason;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Only copies what arrives. Checking it then would cost as much as fetching it, and hide that. */
final class SmallBlocks implements BlockReceiver {
  static final int BLOCK_BYTES = 16;

  private final BlockRequest request;
  private final boolean pushed;
  private final byte[] bytes;
  private final int[] lengths;
  private final CompletableFuture<Boolean> done = new CompletableFuture<>();
  private int ended;
  private boolean byExpectedPath = true;

  SmallBlocks(BlockRequest request, boolean pushed) {
    this.request = request;
    this.pushed = pushed;
    bytes = new byte[request.size() * BLOCK_BYTES];
    lengths = new int[request.size()];
  }

  @Override
  public void onChunk(int block, Chunk chunk) {
    chunk.bytes().get(bytes, block * BLOCK_BYTES + lengths[block], chunk.length());
    lengths[block] += chunk.length();
    byExpectedPath &= chunk.wasPushed() == pushed;
    if (chunk.isLast() && ++ended == lengths.length) {
      done.complete(byExpectedPath);
    }
  }

  @Override
  public void onFailure(int[] blocks, FallbackReason reason) {
    done.completeExceptionally(
        new IllegalStateException("RDMA handed blocks back: " + reason.label()));
  }

  void await() {
    if (!done.orTimeout(2, TimeUnit.MINUTES).join()) {
      throw new IllegalStateException(
          pushed
              ? "blocks were read in place with no pin budget"
              : "blocks were pushed: raise the memlock limit to 4 GiB (ulimit -l)");
    }
  }

  void check(MapOutputs outputs) {
    for (int block = 0; block < lengths.length; block++) {
      if (!ByteBuffer.wrap(bytes, block * BLOCK_BYTES, lengths[block])
          .equals(outputs.expected(request, block, 0, BLOCK_BYTES))) {
        throw new IllegalStateException("the block of map " + block + " has the wrong bytes");
      }
    }
  }
}
