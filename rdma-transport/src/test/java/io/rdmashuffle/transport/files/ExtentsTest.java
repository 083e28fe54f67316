package io.rdmashuffle.transport.files;

import static java.util.Comparator.comparingDouble;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import org.junit.jupiter.api.Test;

/** On a model of a page cache, which evicts what was used longest ago. */
class ExtentsTest {
  private static final int PAGE = 4096;
  private static final int BLOCK = 5000;
  private static final int PARTITIONS = 4000;
  private static final long FILE = (long) BLOCK * PARTITIONS;

  /** One file, with its share of the cache. */
  private static final class Model {
    final Map<Long, Boolean> cached = new LinkedHashMap<>(16, 0.75f, true);
    final List<Integer> extentLengths = new ArrayList<>();
    final boolean readsAhead;
    long cacheBytes;
    Extents extents;
    long reads;
    long bytes;

    Model(boolean readsAhead, long cacheBytes) {
      this.readsAhead = readsAhead;
      this.cacheBytes = cacheBytes;
    }

    /** Each reducer comes at some moment of its run, and so many run at once. */
    Model serve(int from, int to, int wave) {
      double[] delays = new SplittableRandom(1).doubles(to).toArray();
      IntStream.range(from, to)
          .boxed()
          .sorted(comparingDouble(partition -> partition + wave * delays[partition]))
          .forEach(partition -> serve((long) partition * BLOCK));
      return this;
    }

    private void serve(long start) {
      Extents.Extent extent =
          extents != null && extents.isCold() ? extents.claim(start, BLOCK) : null;
      if (extent != null) {
        extentLengths.add(extent.length());
        extents.onExtentRead(read(extent.start(), extent.length()));
      }
      long diskBytes = read(start, BLOCK);
      if (extents != null) {
        extents.onBlockRead(start, BLOCK, diskBytes);
      } else if (readsAhead && diskBytes > 0) {
        extents = new Extents(FILE, start);
      }
      while ((long) cached.size() * PAGE > cacheBytes) {
        cached.remove(cached.keySet().iterator().next());
      }
    }

    private long read(long start, int length) {
      long before = bytes;
      boolean wasMissing = false;
      for (long page = start / PAGE; page * PAGE < start + length; page++) {
        boolean isMissing = cached.put(page, true) == null;
        reads += isMissing && !wasMissing ? 1 : 0;
        bytes += isMissing ? PAGE : 0;
        wasMissing = isMissing;
      }
      return bytes - before;
    }

    double gp3Seconds() {
      return Math.max(reads / 3000.0, bytes / 125e6);
    }
  }

  @Test
  void whereAWaveFitsEachByteIsReadOnceInLargePiecesInEveryPass() {
    Model disk = new Model(true, FILE / 3);
    for (int pass = 1; pass <= 3; pass++) {
      disk.serve(0, PARTITIONS, 400);
      assertThat(disk.reads).isLessThan(pass * PARTITIONS / 25);
      assertThat(disk.bytes).isLessThan(pass * FILE * 105 / 100);
    }
  }

  @RepeatedTest(30)
  void noWaveAndNoCacheMakesTheDiskSlowerThanWithoutExtents(RepetitionInfo seed) {
    SplittableRandom random = new SplittableRandom(seed.getCurrentRepetition());
    int wave = 1 << random.nextInt(13);
    long cacheBytes = 16L << random.nextInt(10, 21);
    Model without = new Model(false, cacheBytes).serve(0, PARTITIONS, wave);
    Model with = new Model(true, cacheBytes).serve(0, PARTITIONS, wave);
    assertThat(with.gp3Seconds())
        .as("a wave of %d, a cache of %d", wave, cacheBytes)
        .isLessThan(without.gp3Seconds() * 1.02);
    assertThat(with.bytes).isLessThan(without.bytes + FILE);
  }

  @Test
  void evictedExtentsShrinkToTheBlockAndGrowAgainWhenThereIsRoom() {
    Model disk = new Model(true, 16 << 10).serve(0, PARTITIONS / 2, 100);
    assertThat(disk.extentLengths.stream().mapToLong(length -> length).sum())
        .isLessThan(FILE / 2 / 4);
    disk.cacheBytes = FILE;
    disk.extentLengths.clear();
    disk.serve(PARTITIONS / 2, PARTITIONS, 100);
    assertThat(disk.extentLengths).contains(Extents.GRAIN_BYTES, 256 << 10);
  }

  @Test
  void aFewStragglersShrinkNothing() {
    Extents extents = new Extents(FILE, 0);
    Extents.Extent last = null;
    for (long start = BLOCK; start < FILE / 2; start += BLOCK) {
      Extents.Extent extent = extents.claim(start, BLOCK);
      last = extent == null ? last : extent;
      extents.onBlockRead(start, BLOCK, start / BLOCK % 50 == 0 ? 2 * PAGE : 0);
    }
    assertThat(last.length()).isEqualTo(Extents.MAX_BYTES);
  }

  @Test
  void aLimitReadsAtMostAboutTwiceItsPartitions() {
    for (int partitions = 1; partitions < 500; partitions += 3) {
      assertThat(new Model(true, FILE).serve(0, partitions, 1).bytes)
          .isLessThanOrEqualTo(2L * partitions * BLOCK);
    }
  }

  @Test
  void aFileThatIsCachedAgainIsSoonLeftAlone() {
    Model disk = new Model(true, 2 * FILE).serve(0, PARTITIONS, 1);
    disk.extentLengths.clear();
    assertThat(disk.serve(0, PARTITIONS, 1).extentLengths).hasSizeLessThan(5);
  }
}
