package io.rdmashuffle.spark.rows;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.StorageLevel;
import org.apache.spark.storage.TestBlockId;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import scala.reflect.ClassTag;

/** The writer in an executor that has 12 MiB for tasks and cached blocks, with 20 MB to write. */
@Tag("rows")
class MemoryTest {
  private static final long MEMORY_BYTES = 12 << 20;
  private static final int RECORDS = 20_000;

  private final Executor executor = Executor.withMemory(MEMORY_BYTES);

  @AfterEach
  void stop() {
    executor.close();
  }

  /** Runs the event once, when that many records have been written. */
  private void shuffle(int partitions, int eventAt, Runnable event) throws Exception {
    List<Entry> entries = Entry.list(2, RECORDS, partitions, 125);
    Shuffle shuffle = new Shuffle(executor, true, 1, partitions);
    Stream<Entry> input =
        Stream.iterate(0, i -> i < RECORDS, i -> i + 1)
            .map(
                i -> {
                  if (i == eventAt) {
                    event.run();
                  }
                  return entries.get(i);
                });
    shuffle.write(Code.OURS, 0, input);
    assertThat(executor.task.taskMetrics().diskBytesSpilled()).isPositive();
    assertThat(executor.task.taskMetrics().peakExecutionMemory()).isBetween(1L, MEMORY_BYTES);
    assertThat(shuffle.readAll(Code.STOCK)).hasSize(RECORDS);
  }

  @ParameterizedTest
  @ValueSource(ints = {10, 500})
  void itGivesAnotherOperatorAllItsMemoryAndStillFinishes(int partitions) throws Exception {
    AtomicLong granted = new AtomicLong();
    shuffle(partitions, 3000, () -> granted.set(executor.takeAllMemory()));
    assertThat(granted).hasValue(MEMORY_BYTES);
  }

  @Test
  void itSpillsWhenItsShareIsUsedUp() throws Exception {
    shuffle(500, -1, () -> {});
  }

  /** Stock's writer takes no memory from the manager for so few partitions. */
  @Test
  void forFewPartitionsItEvictsNoCachedBlock() throws Exception {
    BlockId cached = new TestBlockId("cached");
    executor
        .env
        .blockManager()
        .putSingle(cached, new byte[6 << 20], StorageLevel.MEMORY_ONLY(), false, ClassTag.Any());
    shuffle(10, -1, () -> {});
    assertThat(executor.env.blockManager().memoryStore().contains(cached)).isTrue();
  }
}
