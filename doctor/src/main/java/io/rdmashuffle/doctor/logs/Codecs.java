package io.rdmashuffle.doctor.logs;

import com.ning.compress.lzf.LZFInputStream;
import com.ning.compress.lzf.impl.VanillaChunkDecoder;
import io.rdmashuffle.doctor.zstd.ZstdStream;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.util.HexFormat;
import net.jpountz.lz4.LZ4BlockInputStream;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.xxhash.XXHashFactory;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.compress.compressors.snappy.SnappyCompressorInputStream;
import org.tukaani.xz.XZInputStream;

/** Spark's four codecs, and those of archives, with neither native code nor sun.misc.Unsafe. */
final class Codecs {
  private static final int LZ4_SEED = 0x9747b28c;
  private static final int MAX_LAYERS = 3;
  private static final int MAGIC_BYTES = 4;

  private Codecs() {}

  /** By their first bytes, since downloads and renaming leave the wrong suffixes on files. */
  static InputStream decode(InputStream stored) throws IOException {
    PushbackInputStream bytes =
        new PushbackInputStream(new BufferedInputStream(stored), MAGIC_BYTES);
    for (int layer = 0; layer < MAX_LAYERS; layer++) {
      InputStream inner = peel(bytes);
      if (inner.equals(bytes)) {
        break;
      }
      // No buffer here: it would read on, and lose the last events before a cut.
      bytes = new PushbackInputStream(inner, MAGIC_BYTES);
    }
    return bytes;
  }

  /** The same stream if it is not compressed. */
  private static InputStream peel(PushbackInputStream stored) throws IOException {
    byte[] head = stored.readNBytes(MAGIC_BYTES);
    stored.unread(head);
    String magic = HexFormat.of().formatHex(head);
    return switch (magic.replaceFirst("^(1f8b08|425a68|5a56(?=0[01])).*", "$1")) {
      case "1f8b08" ->
          GzipCompressorInputStream.builder()
              .setInputStream(stored)
              .setDecompressConcatenated(true)
              .get();
      case "425a68" -> new BZip2CompressorInputStream(stored, true);
      case "fd377a58" -> new XZInputStream(stored, (int) (Runtime.getRuntime().maxMemory() >> 11));
      // The second is a frame to be skipped, with which pzstd begins.
      case "28b52ffd", "502a4d18" -> new ZstdStream(stored);
      case "5a56" -> new LZFInputStream(new VanillaChunkDecoder(), stored);
      case "82534e41" -> new SnappyChunks(stored);
      case "4c5a3442" ->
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
    private static final int WINDOW_BYTES = 64 << 10;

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
          if (length < 0 || length > MAX_CHUNK_BYTES) {
            throw new IOException("a snappy chunk claims to have " + length + " bytes");
          }
          byte[] packed = new byte[length];
          stored.readFully(packed);
          chunk =
              new ByteArrayInputStream(
                  new SnappyCompressorInputStream(new ByteArrayInputStream(packed), WINDOW_BYTES)
                      .readAllBytes());
        }
      }
      return true;
    }
  }
}
