package io.rdmashuffle.transport.files;

import static io.rdmashuffle.testing.ColdReads.BLOCK_BYTES;
import static io.rdmashuffle.testing.ColdReads.PARTITIONS;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.testing.ColdReads;
import io.rdmashuffle.testing.MapOutputs;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On real files and the kernel's own cache. */
class ReadAheadTest {
  private final OpenOutputs outputs = new OpenOutputs();
  private final MapOutputs store;
  private final Path data;

  ReadAheadTest(@TempDir Path folder) {
    store = new MapOutputs(folder);
    data = store.find(1, 0).data();
  }

  @AfterEach
  void close() {
    outputs.close();
  }

  private void read(int partition) throws IOException {
    try (FileRange range = outputs.open(store, 1, 0, partition, partition + 1)) {
      ByteBuffer bytes = ByteBuffer.allocate((int) range.length());
      range.read(bytes, 0);
      var request = MapOutputs.blocks(1, 1, partition, partition + 1);
      assertThat(bytes.flip()).isEqualTo(store.expected(request, 0, 0, bytes.limit()));
    }
  }

  /** On a new thread, which watches all of its first reads. */
  private static long diskBytesOf(Callable<?> reads) throws Exception {
    long before = DiskUse.DISK_BYTES.total();
    FutureTask<?> task = new FutureTask<>(reads);
    new Thread(task).start();
    task.get();
    return DiskUse.DISK_BYTES.total() - before;
  }

  private long diskBytesOfPartitions(int... partitions) throws Exception {
    return diskBytesOf(
        () -> {
          for (int partition : partitions) {
            read(partition);
          }
          return null;
        });
  }

  @Test
  void aCachedFileIsLeftAloneAndItsEvictionIsSoonNoticed() throws Exception {
    store.write(1, 1, ColdReads.blockSizes());
    for (int partition = 0; partition < PARTITIONS; partition++) {
      read(partition);
    }
    assertThat(ColdFiles.OF_PROCESS.find(data.toString())).isNull();
    ColdReads.evict(data);
    // Backwards, or the kernel would read ahead by itself.
    for (int partition = 5 * 64; partition > 0; partition -= 5) {
      read(partition);
    }
    assertThat(ColdFiles.OF_PROCESS.find(data.toString())).isNotNull();
  }

  @Test
  void smallBlocksAreReadInExtents() throws Exception {
    store.write(1, 1, ColdReads.blockSizes());
    diskBytesOf(
        () -> {
          ColdReads.checkThatExtentsAreRead(data, this::read);
          return null;
        });
  }

  @Test
  void oneBlockCostsOnlyItsOwnPagesAndTheSecondAnExtent() throws Exception {
    store.write(1, 1, ColdReads.blockSizes());
    ColdReads.evict(data);
    assertThat(diskBytesOfPartitions(300)).isBetween((long) BLOCK_BYTES, 16L << 10);
    assertThat(diskBytesOfPartitions(600)).isEqualTo(256 << 10);
    assertThat(diskBytesOfPartitions(601, 599)).isZero();
  }

  @Test
  void aLongIndexIsReadInExtentsToo() throws Exception {
    store.write(1, 1, LongStream.generate(() -> 8).limit(60_000).toArray());
    ColdReads.evict(store.find(1, 0).index());
    assertThat(diskBytesOfPartitions(50_000, 20_000)).isGreaterThan(256 << 10);
    assertThat(diskBytesOfPartitions(10_000, 30_000)).isZero();
  }

  @Test
  void largeBlocksAreCountedButNeverReadAhead() throws Exception {
    store.write(1, 1, LongStream.generate(() -> 1 << 20).limit(8).toArray());
    ColdReads.evict(data);
    assertThat(diskBytesOfPartitions(5, 2)).isGreaterThanOrEqualTo(2 << 20);
    assertThat(ColdFiles.OF_PROCESS.find(data.toString())).isNull();
  }

  @Test
  void whatAServerReadsToSendALargeBlockIsCountedWithTheNext() throws Exception {
    store.write(1, 1, 1 << 20);
    ColdReads.evict(data);
    long diskBytes =
        diskBytesOf(
            () -> {
              ReadAhead.beforeSending(data.toString(), 0, 1 << 20);
              var unused = Files.readAllBytes(data);
              ReadAhead.beforeSending(data.toString(), 0, 1 << 20);
              return null;
            });
    assertThat(diskBytes).isGreaterThanOrEqualTo(1 << 20);
  }

  @Test
  void aBlockIsReadThoughItsExtentCannotBe() throws Exception {
    store.write(1, 1, ColdReads.blockSizes());
    ColdReads.evict(data);
    diskBytesOfPartitions(300);
    try (FileChannel file = FileChannel.open(data, StandardOpenOption.WRITE)) {
      file.truncate(601L * BLOCK_BYTES);
    }
    diskBytesOfPartitions(600);
    assertThat(ColdFiles.OF_PROCESS.find(data.toString()).claim(600L * BLOCK_BYTES, 1))
        .as("the extent was tried")
        .isNull();
  }

  @Test
  void theFilesThatMissedLongestAgoAreForgottenAndAHugeOneIsNeverFollowed() {
    ColdFiles files = new ColdFiles(4000);
    for (int file = 0; file < 20; file++) {
      files.onMiss("" + file, 1 << 20, 0);
      assertThat(files.find("0")).isNotNull();
    }
    assertThat(files.find("1")).isNull();
    assertThat(files.find("19")).isNotNull();
    assertThat(files.onMiss("huge", Long.MAX_VALUE, 0)).isNull();
  }
}
