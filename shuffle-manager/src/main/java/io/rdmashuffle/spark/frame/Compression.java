package io.rdmashuffle.spark.frame;

import io.rdmashuffle.transport.api.SparkCodec;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.SparkConf;
import org.apache.spark.internal.config.package$;

/**
 * The user's codec, and what Spark's stream for it is like.
 *
 * @param frameBytes the most plain bytes in a frame: as many as that stream compresses together
 * @param hasWindow whether that stream also refers to earlier bytes, and keeps all outside the heap
 * @param stockFrameBytes what it adds to each frame
 * @param stockBlockBytes what it adds to each block
 */
public record Compression(
    Supplier<Codec> codecs,
    int frameBytes,
    boolean hasWindow,
    int stockFrameBytes,
    int stockBlockBytes) {

  static final Compression NONE = new Compression(Codec.None::new, 8 << 10, false, 0, 0);

  /** What Spark's I/O encryption puts before each block. */
  private static final int STOCK_IV_BYTES = 16;

  /** Large, since most frames start with no history, yet its buffers fit G1's smallest region. */
  private static final int ZSTD_FRAME_BYTES = 896 << 10;

  /** One chunk. */
  private static final int LZF_FRAME_BYTES = (64 << 10) - 8;

  /** Empty if only Spark's stream does what the settings ask. */
  public static Optional<Compression> of(SparkConf conf) {
    package$ keys = package$.MODULE$;
    int more = (Boolean) conf.get(keys.IO_ENCRYPTION_ENABLED()) ? STOCK_IV_BYTES : 0;
    return SparkCodec.of(
            (Boolean) conf.get(keys.SHUFFLE_COMPRESS()),
            conf.get(keys.IO_COMPRESSION_CODEC()),
            codec -> blockBytes(codec, conf),
            // By name, since not every release has these keys.
            key -> conf.get("spark.io.compression.zstd." + key, ""))
        .map(codec -> of(codec, conf).withMoreForEachStockBlock(more));
  }

  private static Compression of(SparkCodec codec, SparkConf conf) {
    return switch (codec) {
      case NONE -> NONE;
      case LZ4 -> new Compression(Codec.Lz4::new, frameBytes(codec, conf), false, 21, 21);
      case SNAPPY -> new Compression(Codec.RawSnappy::new, frameBytes(codec, conf), false, 4, 16);
      case ZSTD -> {
        int level = (Integer) conf.get(package$.MODULE$.IO_COMPRESSION_ZSTD_LEVEL());
        yield new Compression(() -> new Codec.Zstandard(level), ZSTD_FRAME_BYTES, true, 0, 6);
      }
      case LZF -> new Compression(Codec.Lzf::new, LZF_FRAME_BYTES, false, 7, 0);
    };
  }

  private Compression withMoreForEachStockBlock(int bytes) {
    return new Compression(codecs, frameBytes, hasWindow, stockFrameBytes, stockBlockBytes + bytes);
  }

  private static long blockBytes(SparkCodec codec, SparkConf conf) {
    package$ keys = package$.MODULE$;
    return (Long)
        conf.get(
            codec == SparkCodec.LZ4
                ? keys.IO_COMPRESSION_LZ4_BLOCKSIZE()
                : keys.IO_COMPRESSION_SNAPPY_BLOCKSIZE());
  }

  /** In whole words, so that no row's size is cut in two. */
  private static int frameBytes(SparkCodec codec, SparkConf conf) {
    return (int) blockBytes(codec, conf) & -Long.BYTES;
  }
}
