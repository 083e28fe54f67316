package io.rdmashuffle.spark.format;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Feeds bytes to the decoders of frames and rows. Also Jazzer's target, through {@code bin/fuzz}.
 */
public final class Decoders {
  /** Reused, as a task does, so that one input's failure must not harm the next. */
  private static final List<Decoder> ALL =
      List.of(new Lz4Decoder(), new ZstdDecoder(), new PlainDecoder());

  /** Zstd can make gigabytes of a few bytes, rightly. */
  private static final int MAX_DECODED_BYTES = 8 << 20;

  private Decoders() {}

  /**
   * Throws if a decoder fails in any way but IOException, or allocates what it has no bytes for.
   */
  public static void fuzzerTestOneInput(byte[] bytes) {
    for (Decoder decoder : ALL) {
      int allowedBytes =
          Math.max(decoder.window().length, 2 * ZstdEncoder.FRAME_BYTES + 255 * bytes.length);
      try {
        rows(decoder, bytes, 1 + bytes.length / 3, bytes.length % 2 == 0);
      } catch (IOException allowed) {
        // Spark's deserializers would take that one for the block's end.
        assertThat(allowed).isNotInstanceOf(EOFException.class);
      }
      assertThat(decoder.window().length).isLessThanOrEqualTo(allowedBytes);
    }
  }

  /** The rows of one block, which lies in buffers of that size. */
  static List<ByteBuffer> rows(Decoder decoder, byte[] stored, int partBytes, boolean isDirect)
      throws IOException {
    ByteBuffer whole =
        isDirect ? ByteBuffer.allocateDirect(stored.length).put(stored) : ByteBuffer.wrap(stored);
    List<ByteBuffer> parts = new ArrayList<>();
    for (int start = 0; start < stored.length; start += partBytes) {
      parts.add(whole.slice(start, Math.min(partBytes, stored.length - start)));
    }
    decoder.reset();
    RowCursor cursor = new RowCursor(new OneBlock(decoder, StoredBytes.of(parts)));
    List<ByteBuffer> rows = new ArrayList<>();
    while (cursor.hasNext()) {
      cursor.next();
      ByteBuffer row = ByteBuffer.allocate(cursor.rowSize());
      rows.add(row.put(cursor.rowArray(), cursor.rowOffset(), cursor.rowSize()).flip());
    }
    return rows;
  }

  private static final class OneBlock implements RowCursor.Windows {
    private final Decoder decoder;
    private final StoredBytes block;
    private boolean isBegun;
    private long decodedBytes;

    OneBlock(Decoder decoder, StoredBytes block) {
      this.decoder = decoder;
      this.block = block;
    }

    @Override
    public boolean nextBlock() {
      boolean isFirst = !isBegun;
      isBegun = true;
      return isFirst;
    }

    @Override
    public int nextWindow() throws IOException {
      int length = decodedBytes > MAX_DECODED_BYTES ? 0 : decoder.decode(block);
      decodedBytes += length;
      return length;
    }

    @Override
    public byte[] window() {
      return decoder.window();
    }
  }
}
