package io.rdmashuffle.transport.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.rdmashuffle.testing.MapOutputs;
import io.rdmashuffle.testing.Processes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OpenOutputsTest {
  private final OpenOutputs outputs = new OpenOutputs();
  private final MapOutputs store;

  OpenOutputsTest(@TempDir Path folder) {
    store = new MapOutputs(folder);
  }

  @AfterEach
  void nothingStaysOpen() {
    outputs.close();
    assertThat(openFiles()).isEmpty();
  }

  private List<String> openFiles() {
    return Processes.heldFiles(ProcessHandle.current().pid(), store.folder().toString());
  }

  private void write(int maps, int partitions, long blockBytes) {
    long[] sizes = new long[partitions];
    Arrays.fill(sizes, blockBytes);
    store.write(1, maps, sizes);
  }

  private void checkBlock(int map, int start, int end) throws IOException {
    try (FileRange range = outputs.open(store, 1, map, start, end)) {
      ByteBuffer bytes = ByteBuffer.allocate((int) range.length());
      range.read(bytes, 0);
      var request = MapOutputs.blocks(1, map + 1, start, end);
      assertThat(bytes.flip())
          .isEqualTo(store.expected(request, map, 0, (int) store.length(request, map)));
    }
  }

  /** The short index is on the heap, and the long one is read for each block. */
  @ParameterizedTest
  @ValueSource(ints = {100, 5000})
  void findsBlocksAndBatchesAndRefusesOtherPartitions(int partitions) throws IOException {
    write(1, partitions, 24);
    checkBlock(0, 7, 8);
    checkBlock(0, 3, partitions);
    assertThat(openFiles()).hasSize(partitions == 100 ? 1 : 2);
    assertThatThrownBy(() -> checkBlock(0, 0, partitions + 1)).hasMessageContaining("no such");
    outputs.forget(1);
    assertThat(openFiles()).isEmpty();
  }

  @Test
  void aFileThatAnotherProcessDeletedIsClosedThoughItsShuffleIsStillRead() throws IOException {
    write(2, 3, 24);
    checkBlock(0, 0, 1);
    checkBlock(1, 0, 1);
    assertThat(store.find(1, 1).data().toFile().delete()).isTrue();
    assertThat(openFiles()).hasSize(2);

    await()
        .untilAsserted(
            () -> {
              checkBlock(0, 0, 1);
              assertThat(openFiles()).hasSize(1);
            });
  }

  @Test
  void interruptingOneReaderFailsNeitherItNorAnother() throws Exception {
    write(1, 5000, 512);
    FutureTask<Boolean> reads =
        new FutureTask<>(
            () -> {
              for (int i = 0; i < 1000; i++) {
                checkBlock(0, i, i + 100);
              }
              return Thread.currentThread().isInterrupted();
            });
    Thread interrupted = new Thread(reads);
    interrupted.start();
    for (int i = 0; i < 100_000 && !reads.isDone(); i++) {
      interrupted.interrupt();
      checkBlock(0, 0, 1);
    }
    assertThat(reads.get()).as("it stays interrupted").isTrue();
  }
}
