package io.rdmashuffle.mapreduce;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StartRuleTest {
  private static final long START_MILLIS = -7000;

  private final StartRule rule = new StartRule(1000, START_MILLIS);

  private boolean startsAt(long millis, int copiedMaps) {
    return rule.muchIsLeft(copiedMaps, START_MILLIS + millis);
  }

  @ParameterizedTest
  @CsvSource({"0,true", "249,true", "250,false", "1000,false"})
  void rdmaStartsIfMoreThanThreeSecondsAreLeft(int copiedInASecond, boolean starts) {
    assertThat(startsAt(1000, copiedInASecond)).isEqualTo(starts);
  }

  @Test
  void wakingEarlyNeitherStartsItNorPutsOffTheDecision() {
    assertThat(startsAt(400, 0)).isFalse();
    assertThat(startsAt(800, 0)).isFalse();
    assertThat(startsAt(999, 0)).isTrue();
  }

  @Test
  void aFastBeginningDoesNotHideAWaitForTheLastMap() {
    assertThat(startsAt(1000, 999)).isFalse();
    assertThat(startsAt(2000, 999)).isTrue();
  }

  @Test
  void aCopyThatHasEndedStartsNothing() {
    assertThat(startsAt(1000, 1000)).isFalse();
    assertThat(startsAt(2000, 1000)).isFalse();
  }
}
