package io.rdmashuffle.spark.path;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmashuffle.spark.compat.SessionSettings;
import io.rdmashuffle.transport.api.StockReason;
import io.rdmashuffle.transport.api.Version;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.spark.SparkConf;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PathRuleTest {
  private final BaseShuffleHandle<?, ?, ?> stock = new BaseShuffleHandle<>(7, null);
  private final SparkConf conf = new SparkConf(false);

  private PathHandle<?, ?, ?> handle(boolean wantsStock) {
    return (PathHandle<?, ?, ?>)
        SerializationUtils.clone(
            new PathRule(conf, true).handleFor(stock, new SessionSettings(false, wantsStock)));
  }

  @ParameterizedTest
  @CsvSource({
    "io.compression.codec=SNAPPY, NONE",
    "io.compression.codec=org.example.Codec shuffle.compress=false, NONE",
    "io.compression.codec=org.example.Codec, CODEC",
    "io.compression.codec=zstd io.compression.zstd.workers=2, CODEC",
    "io.encryption.enabled=true, NONE",
    "shuffle.sort.io.plugin.class=org.example.Store, IO_PLUGIN",
    "shuffle.useOldFetchProtocol=true, OLD_FETCH_PROTOCOL",
    "shuffle.detectCorrupt.useExtraMemory=true, EARLY_CHECK",
    "shuffle.push.enabled=true shuffle.service.enabled=true master=yarn, PUSH_MERGED",
    "shuffle.push.enabled=true master=local, NONE"
  })
  void whatOnlySparkCanDoTakesItsPathWithTheReason(String settings, StockReason reason) {
    for (String setting : settings.split(" ", -1)) {
      conf.set("spark." + setting.split("=", 2)[0], setting.split("=", 2)[1]);
    }
    assertThat(handle(false).reason()).isEqualTo(reason);
    assertThat(handle(false).isSealed()).isEqualTo(reason == StockReason.NONE);
    assertThat(handle(true).isSealed()).isFalse();
    assertThat(handle(true).reason()).isEqualTo(StockReason.SETTING);
  }

  @Test
  void withTheModeOffNothingOfOursReachesAnExecutor() {
    assertThat(new PathRule(conf, true).handleFor(stock, new SessionSettings(true, false)))
        .isSameAs(stock);
  }

  @Test
  void anExecutorOfAnotherReleaseNamesBothAndTheFix() throws IllegalAccessException {
    PathHandle<?, ?, ?> handle = handle(false);
    FieldUtils.writeField(handle, "release", "9.9.9", true);

    assertThatThrownBy(handle::reason)
        .hasMessageContainingAll("Shuffle 9.9.9", "executor " + Version.NUMBER, "--jars", "=off");
  }
}
