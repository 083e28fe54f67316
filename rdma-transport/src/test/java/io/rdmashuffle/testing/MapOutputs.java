package io.rdmashuffle.testing;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.transport.api.BlockRequest;
import io.rdmashuffle.transport.api.MapOutputStore;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Map outputs in a folder. Every byte follows from its shuffle, map and position, so any can be
 * checked.
 */
public final class MapOutputs implements MapOutputStore {
  /** Larger outputs are sparse: holes, with one page of data in each stripe. */
  private static final long DENSE_BYTES = 1 << 28;

  private static final int PAGE = 4096;
  private static final long STRIPE = 4099L * PAGE;

  private final Path folder;
  private final Map<Path, long[]> offsets = new ConcurrentHashMap<>();

  public MapOutputs(Path folder) {
    this.folder = folder;
  }

  public Path folder() {
    return folder;
  }

  @Override
  public OutputFiles find(int shuffleId, long mapId) {
    String name = "shuffle_" + shuffleId + "_" + mapId;
    return new OutputFiles(folder.resolve(name + ".data"), folder.resolve(name + ".index"));
  }

  /** Writes maps 0 to {@code maps - 1}, each with partitions of these sizes. */
  public void write(int shuffleId, int maps, long... partitionBytes) {
    long[] starts = new long[partitionBytes.length + 1];
    ByteBuffer index = ByteBuffer.allocate(starts.length * Long.BYTES).putLong(0);
    for (int i = 0; i < partitionBytes.length; i++) {
      starts[i + 1] = starts[i] + partitionBytes[i];
      index.putLong(starts[i + 1]);
    }
    long size = starts[partitionBytes.length];
    for (long mapId = 0; mapId < maps; mapId++) {
      OutputFiles files = find(shuffleId, mapId);
      offsets.put(files.index(), starts);
      try (RandomAccessFile data = new RandomAccessFile(files.data().toFile(), "rw")) {
        data.setLength(size);
        int step = size > DENSE_BYTES ? PAGE : 1 << 20;
        for (long at = 0; at < size; at += size > DENSE_BYTES ? STRIPE : step) {
          data.getChannel()
              .write(content(shuffleId, mapId, size, at, (int) Math.min(step, size - at)), at);
        }
        Files.write(files.index(), index.array());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  /** The bytes can still be checked afterwards. */
  public void delete(int shuffleId) {
    for (File file :
        requireNonNull(
            folder
                .toFile()
                .listFiles((unused, name) -> name.startsWith("shuffle_" + shuffleId + "_")))) {
      assertThat(file.delete()).isTrue();
    }
  }

  /** One partition range of maps 0 to {@code maps - 1}. */
  public static BlockRequest blocks(int shuffleId, int maps, int start, int end) {
    return new BlockRequest(
        shuffleId,
        LongStream.range(0, maps).toArray(),
        IntStream.generate(() -> start).limit(maps).toArray(),
        IntStream.generate(() -> end).limit(maps).toArray());
  }

  public long length(BlockRequest request, int block) {
    long[] starts = offsetsOf(request, block);
    return starts[request.ends()[block]] - starts[request.starts()[block]];
  }

  public ByteBuffer expected(BlockRequest request, int block, long from, int length) {
    long[] starts = offsetsOf(request, block);
    return content(
        request.shuffleId(),
        request.mapIds()[block],
        starts[starts.length - 1],
        starts[request.starts()[block]] + from,
        length);
  }

  /** From the index, if another process wrote it. */
  private long[] offsetsOf(BlockRequest request, int block) {
    return offsets.computeIfAbsent(
        find(request.shuffleId(), request.mapIds()[block]).index(),
        file -> {
          try {
            ByteBuffer index = ByteBuffer.wrap(Files.readAllBytes(file));
            return LongStream.generate(index::getLong)
                .limit(index.remaining() / Long.BYTES)
                .toArray();
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  private static ByteBuffer content(
      int shuffleId, long mapId, long fileBytes, long from, int length) {
    int lead = (int) (from % Long.BYTES);
    ByteBuffer words = ByteBuffer.allocate(lead + length + Long.BYTES);
    long seed = ((long) shuffleId << 52) + (mapId << 36) + 1;
    for (long at = from - lead; at < from + length; ) {
      if (fileBytes > DENSE_BYTES && at % STRIPE >= PAGE) {
        at += STRIPE - at % STRIPE;
      } else {
        long word = (seed + at) * 0x9e3779b97f4a7c15L;
        words.putLong((int) (at - from + lead), word ^ (word >>> 32));
        at += Long.BYTES;
      }
    }
    return words.slice(lead, length);
  }
}
