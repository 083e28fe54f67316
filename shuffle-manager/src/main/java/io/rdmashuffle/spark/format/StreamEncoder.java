package io.rdmashuffle.spark.format;

import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Puts each piece through a new stream of one of Spark's codecs. */
final class StreamEncoder extends Encoder {
  private final OutputStream shielded;
  private final UnaryOperator<OutputStream> codec;
  private @Nullable OutputStream piece;

  StreamEncoder(OutputStream out, UnaryOperator<OutputStream> codec, int frameBytes) {
    super(frameBytes);
    this.codec = codec;
    shielded =
        new FilterOutputStream(out) {
          @Override
          public void write(byte[] bytes, int offset, int length) throws IOException {
            out.write(bytes, offset, length);
          }

          @Override
          public void close() {}
        };
  }

  @Override
  public boolean buffersOffHeap() {
    return frameBytes() == ZstdEncoder.FRAME_BYTES;
  }

  /** A stream's frames may depend on each other. */
  @Override
  public void endFrame() throws IOException {
    endPiece();
  }

  @Override
  void writeFrame(byte[] plain, int length) throws IOException {
    if (piece == null) {
      piece = codec.apply(shielded);
    }
    piece.write(plain, 0, length);
  }

  @Override
  void writeEnd() throws IOException {
    close();
  }

  @Override
  public void close() throws IOException {
    OutputStream ended = piece;
    piece = null;
    if (ended != null) {
      ended.close();
    }
  }
}
