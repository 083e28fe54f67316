package io.rdmashuffle.transport.api;

import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The codecs of Spark's that our frames can use. */
public enum SparkCodec {
  NONE(""),
  LZ4("LZ4"),
  SNAPPY("Snappy"),
  ZSTD("ZStd"),
  LZF("LZF");

  private final String className;

  SparkCodec(String stem) {
    className = "org.apache.spark.io." + stem + "CompressionCodec";
  }

  /**
   * Empty if only Spark's stream does what the settings ask. It goes by the codec's name, since a
   * user's own class may not be loadable yet.
   *
   * @param blockBytes the setting of lz4 or snappy
   * @param zstdSetting what follows spark.io.compression.zstd., to its value or to nothing
   */
  public static Optional<SparkCodec> of(
      boolean compresses,
      String name,
      ToLongFunction<SparkCodec> blockBytes,
      UnaryOperator<String> zstdSetting) {
    if (!compresses) {
      return Optional.of(NONE);
    }
    return Stream.of(LZ4, SNAPPY, ZSTD, LZF)
        .filter(codec -> name.equalsIgnoreCase(codec.name()) || name.equals(codec.className))
        .filter(
            codec ->
                switch (codec) {
                  case LZ4, SNAPPY -> fitsAFrame(blockBytes.applyAsLong(codec));
                  case ZSTD ->
                      Stream.of("workers", "strategy")
                          .map(zstdSetting)
                          .allMatch(value -> value.strip().matches("0?"));
                  case LZF, NONE -> true;
                })
        .findFirst();
  }

  private static boolean fitsAFrame(long bytes) {
    return bytes >= 1 << 10 && bytes <= 32 << 20;
  }
}
