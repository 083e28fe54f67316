package io.rdmashuffle.spark.rows;

import static io.rdmashuffle.testing.ColdReads.BLOCK_BYTES;
import static io.rdmashuffle.testing.ColdReads.PARTITIONS;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.spark.read.ReadRange;
import io.rdmashuffle.testing.ColdReads;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.shuffle.rdma.RdmaShuffleManager;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.ShuffleBlockId;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import scala.Tuple2;

/** An executor reads ahead for its own reader, and for Spark's TCP server. */
@Tag("rows")
class ColdBlocksTest {
  private static byte[] noise(int partition) {
    byte[] bytes = new byte[BLOCK_BYTES];
    new Random(partition).nextBytes(bytes);
    return bytes;
  }

  @Test
  void localBlocks() throws Exception {
    try (Executor executor = new Executor("")) {
      Shuffle shuffle = new Shuffle(executor, false, 1, PARTITIONS);
      shuffle.write(
          Code.OURS,
          0,
          IntStream.range(0, PARTITIONS)
              .mapToObj(each -> new Entry(each, ByteBuffer.wrap(noise(each)))));
      ColdReads.checkThatExtentsAreRead(
          shuffle.dataFile(0).toPath(),
          each ->
              assertThat(shuffle.read(Code.OURS, new ReadRange(0, 1, each, each + 1)))
                  .isEqualTo(List.of(ByteBuffer.wrap(noise(each)))));
    }
  }

  /** A thread that has sent a block counts all that it reads next, so this has its own. */
  @Test
  @Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void blocksThatSparksServerAsksFor() throws Exception {
    try (JavaSparkContext spark =
        new JavaSparkContext(
            Executor.conf("shuffle.manager=" + RdmaShuffleManager.class.getName()))) {
      var shuffled =
          spark
              .parallelize(IntStream.range(0, PARTITIONS).boxed().toList(), 1)
              .mapToPair(each -> new Tuple2<>(each, noise(each)))
              .partitionBy(new HashPartitioner(PARTITIONS));
      assertThat(shuffled.first()._1()).isZero();
      BlockManager blocks = spark.env().blockManager();
      ColdReads.checkThatExtentsAreRead(
          blocks.diskBlockManager().getFile("shuffle_0_0_0.data").toPath(),
          each ->
              assertThat(
                      blocks
                          .getLocalBlockData(new ShuffleBlockId(0, 0, each))
                          .nioByteBuffer()
                          .remaining())
                  .isGreaterThan(BLOCK_BYTES));
    }
  }
}
