package io.rdmashuffle.spark.rows;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.spark.storage.ShuffleBlockId;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import scala.Option;

/** Small random shuffles as stock and as us. {@code RDMA_TEST_SEED} gives others. */
@Tag("rows")
class PeaksTest {
  private static final long SEED =
      Long.parseLong(System.getenv().getOrDefault("RDMA_TEST_SEED", "20261230"));
  private static final int RECORDS = 12_000;

  /** The most that an executor has held at once. */
  private static final class Peaks {
    long memoryBytes;
    long diskBytes;
    long openFiles;

    void sample(Executor executor) {
      memoryBytes = Math.max(memoryBytes, executor.env.memoryManager().executionMemoryUsed());
      diskBytes = Math.max(diskBytes, executor.allFiles().stream().mapToLong(File::length).sum());
      openFiles = Math.max(openFiles, executor.openFiles().size());
    }
  }

  @ParameterizedTest(name = "{0} partitions, {1} MiB, {2}")
  @CsvSource({
    "1,64,lz4",
    "8,64,zstd",
    "200,64,lz4",
    "200,64,snappy",
    "300,64,lz4",
    "300,6,lz4",
    "2000,6,zstd"
  })
  void weNeedNoMoreMemoryDiskOrFilesThanStock(int partitions, long memoryMib, String codec)
      throws Exception {
    SplittableRandom random = new SplittableRandom(SEED + partitions + memoryMib);
    try (Executor executor =
        Executor.withMemory(
            memoryMib << 20, "io.compression.codec=" + codec, "buffer.pageSize=1m")) {
      // All partitions alike; a tenth of them, side by side; and one alone.
      for (int used : new int[] {partitions, 1 + partitions / 10, 1}) {
        int first = random.nextInt(partitions - used + 1);
        List<Entry> entries =
            Entry.list(random.nextLong(), RECORDS, used, random.nextInt(90, 130)).stream()
                .map(entry -> new Entry(first + entry.partition(), entry.bytes()))
                .toList();
        boolean hasRival = random.nextBoolean();
        Peaks stock = run(executor, Code.STOCK, partitions, entries, hasRival);
        Peaks ours = run(executor, Code.OURS, partitions, entries, hasRival);
        String which = used + " partitions used, with a rival: " + hasRival;
        // The two fill their last page to different points.
        assertThat(ours.memoryBytes)
            .as(which)
            .isLessThanOrEqualTo(stock.memoryBytes == 0 ? 0 : stock.memoryBytes + (1 << 20));
        assertThat(ours.diskBytes).as(which).isLessThanOrEqualTo(stock.diskBytes * 115 / 100);
        // We open the data file before the partitions' files are closed.
        assertThat(ours.openFiles).as(which).isBetween(1L, stock.openFiles + 1);
      }
    }
  }

  /** A rival is another operator of the map task, which near its end wants all the memory. */
  private static Peaks run(
      Executor executor, Code code, int partitions, List<Entry> entries, boolean hasRival)
      throws Exception {
    Peaks peaks = new Peaks();
    Shuffle shuffle = new Shuffle(executor, true, 1, partitions);
    // Spark's writer for few partitions reports every write, and its peak is worked out below.
    boolean isBypass = code == Code.STOCK && partitions <= 200;
    shuffle.onDiskUse = isBypass ? () -> {} : () -> peaks.sample(executor);
    shuffle.write(
        code,
        0,
        IntStream.range(0, RECORDS)
            .mapToObj(
                i -> {
                  if (hasRival && i == RECORDS - 1) {
                    executor.takeAllMemory();
                  }
                  if (i % 500 == 499) {
                    peaks.sample(executor);
                  }
                  return entries.get(i);
                }));
    peaks.sample(executor);
    if (isBypass) {
      // It reports nothing between copying a partition's file and deleting it.
      long largest =
          IntStream.range(0, partitions)
              .mapToLong(
                  p ->
                      executor
                          .files
                          .getBlockData(
                              new ShuffleBlockId(shuffle.id, shuffle.statuses[0].mapId(), p),
                              Option.empty())
                          .size())
              .max()
              .orElseThrow();
      peaks.diskBytes = Math.max(peaks.diskBytes, shuffle.dataFile(0).length() + largest);
    }
    AtomicInteger calls = new AtomicInteger();
    shuffle.onRecordRead =
        () -> {
          if (calls.incrementAndGet() % 1000 == 0) {
            peaks.sample(executor);
          }
        };
    assertThat(shuffle.readAll(code).equals(Entry.expected(entries, 0, partitions))).isTrue();
    executor.stock.unregisterShuffle(shuffle.id);
    executor.readers.forget(shuffle.id);
    return peaks;
  }
}
