package io.rdmashuffle.doctor.estimate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.rdmashuffle.doctor.estimate.Event.Field;
import io.rdmashuffle.doctor.estimate.Saving.Reach;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class AdviceTest {
  @Test
  void theManualsExampleSavesWhatItSays() {
    Work stage = new Work(100, 4, 6, 1_000_000_000, 0, 0, 40_000_000);
    Saving saving = Saving.of(stage, Reach.SQL_ROWS);
    assertThat(new double[] {saving.low(), saving.high(), saving.most()})
        .containsExactly(new double[] {5, 18, 36}, within(1e-6));
    assertThat(Saving.of(stage, Reach.FETCHES)).isEqualTo(new Saving(0, 3, 6));
    assertThat(Saving.of(stage, Reach.NOTHING)).isEqualTo(Saving.NONE);
  }

  @Test
  void noSavingIsOutOfOrderOrMoreThanTheTasksTook() {
    Random random = new Random(1);
    for (int i = 0; i < 1000; i++) {
      double[] times = random.doubles(3, 0, 100).toArray();
      long[] counts = random.longs(4, 0, 1L << random.nextInt(1, 40)).toArray();
      Work work =
          new Work(times[0], times[1], times[2], counts[0], counts[1], counts[2], counts[3]);
      for (Reach reach : Reach.values()) {
        Saving saving = Saving.of(work, reach);
        assertThat(List.of(0.0, saving.low(), saving.high(), saving.most(), work.taskSeconds()))
            .isSorted();
      }
    }
  }

  @Test
  void aContainerGetsRoomForTheBudgetAndOutputAboveTheHeapGetsNoAdvice() {
    Event yarn = new Event(Map.of(Field.MASTER, "yarn", Field.MEMORY, " 8G", Field.CORES, "4"));
    assertThat(MemoryAdvice.of(1L << 30, yarn).settings())
        .containsOnly(
            Map.entry("spark.shuffle.rdma.maxPinnedMemory", "1152m"),
            Map.entry("spark.executor.memoryOverhead", "2696m"));
    assertThat(MemoryAdvice.of(9L << 30, yarn).settings()).isEmpty();
  }
}
