package io.rdmashuffle.doctor.estimate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.rdmashuffle.doctor.estimate.Prospect.Reach;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class SavingTest {
  @Test
  void theManualsExampleSavesWhatItSays() {
    Work stage = new Work(100, 0, 4, 6, 1_000_000_000, 0, 0, 0, 40_000_000, 0);
    Saving.Content rows = new Saving.Content(true, true, false);
    Saving saving = Saving.of(stage, Reach.EVERYTHING, rows);
    assertThat(new double[] {saving.low(), saving.high(), saving.most()})
        .containsExactly(new double[] {4, 15, 30}, within(0.5));
    assertThat(Saving.of(stage, Reach.FETCHES, rows)).isEqualTo(new Saving(0, 3, 6, 0, 0));
    assertThat(Saving.of(stage, Reach.NOTHING, rows)).isEqualTo(Saving.NONE);
  }

  @Test
  void noSavingIsOutOfOrderOrMoreThanThereWas() {
    Random random = new Random(1);
    for (int i = 0; i < 1000; i++) {
      double[] times = random.doubles(3, 0, 100).toArray();
      long[] counts = random.longs(5, 0, 1L << random.nextInt(1, 40)).toArray();
      Work work =
          new Work(
              times[0],
              0,
              times[1],
              times[2],
              counts[0],
              counts[1],
              counts[2],
              counts[2] / 2,
              counts[3],
              counts[4]);
      for (Reach reach : Reach.values()) {
        Saving saving =
            Saving.of(
                work,
                reach,
                new Saving.Content(
                    random.nextBoolean(), random.nextBoolean(), random.nextBoolean()));
        assertThat(
                List.of(0.0, saving.low(), saving.high(), saving.most(), work.taskSeconds() + 1e-9))
            .isSorted();
        assertThat(List.of(0L, saving.fewestBytes(), saving.mostBytes(), work.bytesWritten()))
            .isSorted();
      }
    }
  }
}
