package org.apache.spark.shuffle.rdma;

import io.rdmashuffle.transport.api.BlockRequest;
import io.rdmashuffle.transport.api.MapOutputStore;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.network.shuffle.ExecutorDiskUtils;
import org.apache.spark.network.shuffle.ExternalShuffleBlockResolver;
import org.apache.spark.network.shuffle.ExternalShuffleBlockResolver.AppExecId;
import org.apache.spark.network.shuffle.protocol.ExecutorShuffleInfo;
import org.jspecify.annotations.Nullable;

/**
 * One application's map outputs, as a shuffle service finds them. It needs to know the executor, so
 * readers put that in the map id.
 *
 * <pre>zero:1 bit  executor:23 bits  map:40 bits</pre>
 */
record ServiceOutputs(
    ExternalShuffleBlockResolver resolver, Map<?, ?> executors, String applicationId)
    implements MapOutputStore {
  private static final int MAP_BITS = 40;

  static ServiceOutputs of(ExternalShuffleBlockResolver resolver, String applicationId) {
    try {
      // The resolver names no index, and nothing public gives the number of subfolders.
      Field executors = ExternalShuffleBlockResolver.class.getDeclaredField("executors");
      executors.setAccessible(true);
      return new ServiceOutputs(resolver, (Map<?, ?>) executors.get(resolver), applicationId);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("this release of Spark keeps its executors elsewhere", e);
    }
  }

  /** Null if the ids don't fit. */
  static @Nullable BlockRequest onExecutor(String executorId, BlockRequest blocks) {
    if (!executorId.matches("0|[1-9]\\d{0,5}")
        || LongStream.of(blocks.mapIds()).anyMatch(mapId -> mapId >>> MAP_BITS != 0)) {
      return null;
    }
    long executor = Long.parseLong(executorId) << MAP_BITS;
    long[] mapIds = LongStream.of(blocks.mapIds()).map(mapId -> executor | mapId).toArray();
    return new BlockRequest(blocks.shuffleId(), mapIds, blocks.starts(), blocks.ends());
  }

  @Override
  public OutputFiles find(int shuffleId, long packed) throws IOException {
    String executorId = Long.toString(packed >>> MAP_BITS);
    long mapId = packed & ((1L << MAP_BITS) - 1);
    try {
      // Through the resolver, which checks that neither file leads out of the executor's folders.
      FileSegmentManagedBuffer firstBlock =
          (FileSegmentManagedBuffer)
              resolver.getBlockData(applicationId, executorId, shuffleId, mapId, 0);
      if (executors.get(new AppExecId(applicationId, executorId))
          instanceof ExecutorShuffleInfo executor) {
        String index =
            ExecutorDiskUtils.getFilePath(
                executor.localDirs,
                executor.subDirsPerLocalDir,
                "shuffle_" + shuffleId + "_" + mapId + "_0.index");
        return new OutputFiles(firstBlock.getFile().toPath(), Path.of(index));
      }
      throw new IOException(applicationId + " has ended");
    } catch (RuntimeException e) {
      throw new IOException(e);
    }
  }
}
