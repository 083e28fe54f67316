package org.apache.spark.shuffle.rdma;

import io.rdmashuffle.transport.api.BlockReceiver;
import io.rdmashuffle.transport.api.Chunk;
import io.rdmashuffle.transport.api.FallbackReason;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.function.BiConsumer;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.buffer.NettyManagedBuffer;
import org.apache.spark.network.buffer.NioManagedBuffer;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Assembles the chunks of one request into blocks, and hands each to Spark exactly once. */
final class RdmaFetch implements BlockReceiver {
  private static final Logger LOG = LoggerFactory.getLogger(RdmaFetch.class);
  private static final int COMPARE_BYTES = 64 << 10;

  private final FetchService service;
  private final SparkRequest request;
  private final BiConsumer<SparkRequest, FallbackReason> fallBack;
  private final @Nullable BlockAssembly[] unfinished;

  private final long startNanos = System.nanoTime();
  private int finishedCount;

  RdmaFetch(
      FetchService service,
      SparkRequest request,
      BiConsumer<SparkRequest, FallbackReason> fallBack) {
    this.fallBack = fallBack;
    this.service = service;
    this.request = request;
    unfinished = new BlockAssembly[request.blockIds().length];
  }

  @Override
  public void onChunk(int index, Chunk chunk) throws IOException {
    BlockAssembly assembly = unfinished[index];
    if (assembly == null) {
      DownloadFileManager downloads = request.downloads();
      assembly =
          downloads == null
              ? new MemoryBlock(service.allocator)
              : new DiskBlock(downloads, service.transportConf);
      unfinished[index] = assembly;
    }
    assembly.append(chunk);
    if (!chunk.isLast()) {
      return;
    }
    if (service.isDistrusted()) {
      onFailure(new int[] {index}, FallbackReason.VERIFY_MISMATCH);
      return;
    }
    ManagedBuffer block = assembly.finish();
    if (++finishedCount == unfinished.length) {
      service.metrics.timeFetch(System.nanoTime() - startNanos);
    }
    unfinished[index] = null;
    if (service.shouldVerify()) {
      verify(request.blockIds()[index], assembly, block, chunk.wasPushed());
    } else {
      deliver(request.blockIds()[index], assembly, block, chunk.wasPushed());
    }
  }

  @Override
  public void onFailure(int[] indexes, FallbackReason reason) {
    String[] ids = new String[indexes.length];
    for (int i = 0; i < ids.length; i++) {
      ids[i] = request.blockIds()[indexes[i]];
      BlockAssembly partial = unfinished[indexes[i]];
      unfinished[indexes[i]] = null;
      if (partial != null) {
        partial.discard();
      }
    }
    fallBack.accept(request.only(ids), reason);
  }

  private void deliver(String id, BlockAssembly assembly, ManagedBuffer block, boolean pushed) {
    service.metrics.countRdma(block.size(), pushed);
    try {
      request.listener().onBlockFetchSuccess(id, block);
    } catch (RuntimeException e) {
      // Passed on, it would fail the block, and TCP would deliver it a second time.
      LOG.error("Spark failed to take block {}.", id, e);
    } finally {
      assembly.handedOver();
    }
  }

  private void verify(String id, BlockAssembly assembly, ManagedBuffer block, boolean pushed) {
    BiConsumer<String, ManagedBuffer> onCopy =
        (unused, copy) -> {
          if (haveSameBytes(block, copy)) {
            deliver(id, assembly, block, pushed);
          } else {
            assembly.discard();
            service.distrust(id, request.executorId());
            service.countingDelivery(request, FallbackReason.VERIFY_MISMATCH).accept(id, copy);
          }
        };
    BiConsumer<String, Throwable> onFailure =
        (unused, cause) -> {
          assembly.discard();
          request.listener().onBlockFetchFailure(id, cause);
        };
    SparkRequest one = request.only(new String[] {id});
    service.inTurn(one, onFailure, () -> one.fetchOverTcp(onCopy, onFailure));
  }

  private static boolean haveSameBytes(ManagedBuffer ours, ManagedBuffer copy) {
    // Reading a Netty buffer's own stream would use the buffer up.
    try (InputStream left = ours.createInputStream();
        InputStream right =
            copy instanceof NettyManagedBuffer
                ? new NioManagedBuffer(copy.nioByteBuffer()).createInputStream()
                : copy.createInputStream()) {
      byte[] expected;
      do {
        expected = right.readNBytes(COMPARE_BYTES);
        if (!Arrays.equals(expected, left.readNBytes(COMPARE_BYTES))) {
          return false;
        }
      } while (expected.length > 0);
      return true;
    } catch (IOException e) {
      return false;
    }
  }
}
