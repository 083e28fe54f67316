package io.rdmashuffle.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.transport.files.DiskUse;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** What every way of serving small blocks must do with a file that is not in the page cache. */
public final class ColdReads {
  public static final int PARTITIONS = 800;
  public static final int BLOCK_BYTES = 5000;

  /** Reads a partition in this process, and checks it. */
  public interface Reducer {
    void read(int partition) throws Exception;
  }

  private ColdReads() {}

  public static long[] blockSizes() {
    return IntStream.range(0, PARTITIONS).mapToLong(partition -> BLOCK_BYTES).toArray();
  }

  public static void evict(Path file) throws IOException {
    try (FileChannel open = FileChannel.open(file)) {
      open.force(false);
    }
    Commands.run("dd", "if=" + file, "iflag=nocache", "count=0");
  }

  /** Without extents, reducers in a random order miss the cache about 300 times. */
  public static void checkThatExtentsAreRead(Path data, Reducer reducer) throws Exception {
    // Or the classes that it loads from a cold jar could be counted.
    reducer.read(0);
    evict(data);
    long reads = DiskUse.DISK_READS.total();
    long diskBytes = DiskUse.DISK_BYTES.total();
    long askedBytes = DiskUse.ASKED_BYTES.total();
    List<Integer> order = new ArrayList<>(IntStream.range(0, PARTITIONS).boxed().toList());
    Collections.shuffle(order, new Random(1));
    for (int partition : order) {
      reducer.read(partition);
    }
    long size = Files.size(data);
    assertThat(DiskUse.ASKED_BYTES.total() - askedBytes).isEqualTo(size);
    assertThat(DiskUse.DISK_BYTES.total() - diskBytes)
        .as("bytes from disk; %s must be on one, and not in memory", data)
        .isBetween(size * 3 / 4, size * 5 / 4);
    assertThat(DiskUse.DISK_READS.total() - reads).isBetween(4L, 40L);
  }
}
