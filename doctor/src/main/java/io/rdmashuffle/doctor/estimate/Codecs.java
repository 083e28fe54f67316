package io.rdmashuffle.doctor.estimate;

import com.ning.compress.lzf.LZFInputStream;
import com.ning.compress.lzf.util.ChunkDecoderFactory;
import io.airlift.compress.snappy.SnappyDecompressor;
import io.airlift.compress.zstd.ZstdInputStream;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.zip.GZIPInputStream;
import net.jpountz.lz4.LZ4BlockInputStream;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.xxhash.XXHashFactory;

/** Spark's four codecs, and gzip for archived logs, all without native code. */
final class Codecs {
  private static final int LZ4_SEED = 0x9747b28c;

  private Codecs() {}

  /** As in Spark, the file's name says which. */
  static InputStream decode(String name, InputStream stored) throws IOException {
    String plain = name.replaceFirst("\\.(inprogress|compact)$", "");
    String rest = plain.substring(0, Math.max(0, plain.lastIndexOf('.')));
    return switch (plain.substring(rest.length())) {
      case ".gz" -> decode(rest, new GZIPInputStream(stored));
      case ".zstd", ".zst" -> new ZstdInputStream(stored);
      case ".lzf" -> new LZFInputStream(ChunkDecoderFactory.safeInstance(), stored);
      case ".snappy" -> new SnappyChunks(stored);
      case ".lz4" ->
          LZ4BlockInputStream.newBuilder()
              .withDecompressor(LZ4Factory.safeInstance().safeDecompressor())
              .withChecksum(XXHashFactory.safeInstance().newStreamingHash32(LZ4_SEED).asChecksum())
              .withStopOnEmptyBlock(false)
              .build(stored);
      default -> stored;
    };
  }

  /** snappy-java's stream: a header of 16 bytes, then chunks, each after its length. */
  private static final class SnappyChunks extends InputStream {
    private static final int HEADER_START = 0x82534e41;
    private static final int MAX_CHUNK_BYTES = 64 << 20;

    private final DataInputStream stored;
    private ByteArrayInputStream chunk = new ByteArrayInputStream(new byte[0]);

    SnappyChunks(InputStream stored) {
      this.stored = new DataInputStream(stored);
    }

    @Override
    public int read() throws IOException {
      return hasBytes() ? chunk.read() : -1;
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
      return hasBytes() ? chunk.read(target, offset, length) : -1;
    }

    private boolean hasBytes() throws IOException {
      while (chunk.available() == 0) {
        int first = stored.read();
        if (first < 0) {
          return false;
        }
        int length = first << 24 | stored.readUnsignedByte() << 16 | stored.readUnsignedShort();
        if (length == HEADER_START) {
          stored.skipNBytes(12);
        } else {
          byte[] packed = newChunk(length);
          stored.readFully(packed);
          byte[] bytes = newChunk(SnappyDecompressor.getUncompressedLength(packed, 0));
          new SnappyDecompressor().decompress(packed, 0, length, bytes, 0, bytes.length);
          chunk = new ByteArrayInputStream(bytes);
        }
      }
      return true;
    }

    private static byte[] newChunk(int length) throws IOException {
      if (length < 0 || length > MAX_CHUNK_BYTES) {
        throw new IOException("a snappy chunk claims to have " + length + " bytes");
      }
      return new byte[length];
    }
  }
}
