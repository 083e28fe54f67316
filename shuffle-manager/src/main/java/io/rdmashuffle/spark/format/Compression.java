package io.rdmashuffle.spark.format;

import java.io.OutputStream;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.internal.config.package$;
import org.apache.spark.io.CompressionCodec$;
import org.apache.spark.io.LZ4CompressionCodec;
import org.apache.spark.io.LZFCompressionCodec;
import org.apache.spark.io.SnappyCompressionCodec;
import org.apache.spark.io.ZStdCompressionCodec;
import org.jspecify.annotations.Nullable;

/**
 * How an application's shuffle files are compressed.
 *
 * @param encoders null if only Spark's writer can write them
 * @param decoders null if only Spark's reader can read them
 */
public record Compression(
    @Nullable Function<OutputStream, Encoder> encoders, @Nullable Supplier<Decoder> decoders) {

  private static final int USUAL_FRAME_BYTES = 32 << 10;

  /** It goes by the codec's name, since a user's own class may not be loadable yet. */
  public static Compression of(SparkConf conf) {
    package$ keys = package$.MODULE$;
    if (!(Boolean) conf.get(keys.SHUFFLE_COMPRESS())) {
      return new Compression(
          out -> new StreamEncoder(out, same -> same, 8 << 10), PlainDecoder::new);
    }
    String codec = conf.get(keys.IO_COMPRESSION_CODEC());
    IntFunction<Function<OutputStream, Encoder>> sparks =
        frameBytes ->
            out ->
                new StreamEncoder(
                    out,
                    CompressionCodec$.MODULE$.createCodec(conf, codec)::compressedOutputStream,
                    frameBytes);
    if (names(codec, "lz4", LZ4CompressionCodec.class)) {
      long frameBytes = (Long) conf.get(keys.IO_COMPRESSION_LZ4_BLOCKSIZE());
      return new Compression(
          Lz4Frame.allows(frameBytes)
              ? out -> new Lz4Encoder(out, (int) frameBytes)
              : sparks.apply(USUAL_FRAME_BYTES),
          Lz4Decoder::new);
    }
    if (names(codec, "zstd", ZStdCompressionCodec.class)) {
      int level = (Integer) conf.get(keys.IO_COMPRESSION_ZSTD_LEVEL());
      return new Compression(
          tunesZstdStreams(conf)
              ? sparks.apply(ZstdEncoder.FRAME_BYTES)
              : out -> new ZstdEncoder(out, level),
          ZstdDecoder::new);
    }
    boolean concatenates =
        names(codec, "snappy", SnappyCompressionCodec.class)
            || names(codec, "lzf", LZFCompressionCodec.class);
    return new Compression(concatenates ? sparks.apply(USUAL_FRAME_BYTES) : null, null);
  }

  private static boolean names(String codec, String shortName, Class<?> type) {
    return codec.equalsIgnoreCase(shortName) || codec.equals(type.getName());
  }

  /** By name, since not every release has these keys. */
  private static boolean tunesZstdStreams(SparkConf conf) {
    return Stream.of("workers", "strategy")
        .anyMatch(key -> !conf.get("spark.io.compression.zstd." + key, "0").strip().equals("0"));
  }
}
