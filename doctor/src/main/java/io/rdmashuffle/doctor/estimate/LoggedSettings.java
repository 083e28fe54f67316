package io.rdmashuffle.doctor.estimate;

import static io.rdmashuffle.transport.api.SparkManagers.OUR_PREFIX;

import io.rdmashuffle.doctor.SparkUnits;
import io.rdmashuffle.transport.api.Configuration;
import io.rdmashuffle.transport.api.Key;
import io.rdmashuffle.transport.api.Settings;
import io.rdmashuffle.transport.api.SparkCodec;
import io.rdmashuffle.transport.api.SparkShuffleSetup;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Spark's settings as a log has them: as they were written, so a reference such as ${env:HEAP} has
 * no value here. Sizes and numbers then throw IllegalArgumentException.
 */
record LoggedSettings(Map<String, String> written) {
  /** The first of the keys that is set. */
  Optional<String> find(String... keys) {
    return Stream.of(keys)
        .map(key -> written.getOrDefault(key, "").strip())
        .filter(value -> !value.isEmpty())
        .findFirst();
  }

  String text(String key, String otherwise) {
    return find(key).filter(value -> !value.contains("${")).orElse(otherwise);
  }

  boolean isOn(String key) {
    return text(key, "").equalsIgnoreCase("true");
  }

  /** A bare number is MiB. */
  Optional<Long> mib(String... keys) {
    return find(keys)
        .map(size -> SparkUnits.parseBytes(size.matches("\\d+") ? size + "m" : size) >> 20);
  }

  Optional<Double> number(String... keys) {
    return find(keys).map(Double::valueOf);
  }

  /** The plugin's keys. */
  Configuration ours() {
    Map<String, String> values = new HashMap<>();
    Stream.of(Key.values())
        .forEach(key -> values.put(key.suffix(), text(OUR_PREFIX + key.suffix(), "")));
    return new Configuration(OUR_PREFIX, values, SparkUnits::parseBytes, SparkUnits::parseTime);
  }

  /** A value that is not allowed turns nothing off. */
  boolean turnsPluginOff() {
    try {
      return ours().mode() == Settings.Mode.OFF;
    } catch (IllegalArgumentException e) {
      return false;
    }
  }

  Optional<SparkCodec> codec() {
    return SparkCodec.of(
        !text("spark.shuffle.compress", "").equalsIgnoreCase("false"),
        text("spark.io.compression.codec", "lz4"),
        this::blockBytes,
        key -> text("spark.io.compression.zstd." + key, ""));
  }

  SparkShuffleSetup shuffleSetup() {
    return new SparkShuffleSetup(
        text("spark.shuffle.sort.io.plugin.class", SparkShuffleSetup.LOCAL_DISKS),
        // Spark ignores the key anywhere else.
        isOn("spark.shuffle.push.enabled")
            && isOn("spark.shuffle.service.enabled")
            && text("spark.master", "").equals("yarn")
            && !isOn("spark.io.encryption.enabled"),
        isOn("spark.shuffle.useOldFetchProtocol"),
        isOn("spark.shuffle.detectCorrupt.useExtraMemory"),
        codec().isPresent());
  }

  private long blockBytes(SparkCodec codec) {
    try {
      return SparkUnits.parseBytes(
          text(
              "spark.io.compression." + codec.name().toLowerCase(Locale.ROOT) + ".blockSize",
              "32k"));
    } catch (IllegalArgumentException | ArithmeticException e) {
      return 0;
    }
  }
}
