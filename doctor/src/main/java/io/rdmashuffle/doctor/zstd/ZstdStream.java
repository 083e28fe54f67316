package io.rdmashuffle.doctor.zstd;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import net.jpountz.xxhash.StreamingXXHash64;
import net.jpountz.xxhash.XXHashFactory;
import org.jspecify.annotations.Nullable;

/** The plain bytes of a series of frames (section 3.1). */
public final class ZstdStream extends InputStream {
  private static final int MAGIC = 0xfd2fb528;
  private static final int SKIPPABLE_MAGIC = 0x184d2a50;

  private record Frame(Window window, Sequences sequences, @Nullable StreamingXXHash64 hash) {}

  private final DataInputStream stored;
  private final byte[] packed = new byte[Format.MAX_BLOCK_BYTES + BackwardBits.SLACK_BYTES];
  private final ByteBuffer plain = ByteBuffer.allocate(Format.MAX_BLOCK_BYTES).limit(0);
  private @Nullable Frame frame;

  public ZstdStream(InputStream stored) {
    this.stored = new DataInputStream(stored);
  }

  @Override
  public int read() throws IOException {
    return hasBytes() ? plain.get() & 0xff : -1;
  }

  @Override
  public int read(byte[] target, int offset, int length) throws IOException {
    if (!hasBytes()) {
      return -1;
    }
    int count = Math.min(length, plain.remaining());
    plain.get(target, offset, count);
    return count;
  }

  private boolean hasBytes() throws IOException {
    while (!plain.hasRemaining()) {
      if (frame != null) {
        readBlock(frame);
      } else {
        int first = stored.read();
        if (first < 0) {
          return false;
        }
        frame = readHeader(first | (int) number(3) << 8);
      }
    }
    return true;
  }

  /** Null for a frame that is only there to be skipped. */
  private @Nullable Frame readHeader(int magic) throws IOException {
    if ((magic & ~15) == SKIPPABLE_MAGIC) {
      stored.skipNBytes(number(4));
      return null;
    }
    Format.check(magic == MAGIC, "a frame does not begin as one");
    int flags = stored.readUnsignedByte();
    boolean isOneSegment = (flags & 32) != 0;
    int windowCode = isOneSegment ? 0 : stored.readUnsignedByte();
    Format.check(number((1 << (flags & 3)) / 2) == 0, "it needs a dictionary");
    int sizeBytes = flags >> 6 > 0 || isOneSegment ? 1 << (flags >> 6) : 0;
    long contentBytes = number(sizeBytes) + (sizeBytes == 2 ? 256 : 0);
    Window window =
        new Window(
            isOneSegment ? contentBytes : (8L + (windowCode & 7)) << (7 + (windowCode >> 3)));
    return new Frame(
        window,
        new Sequences(window),
        (flags & 4) == 0 ? null : XXHashFactory.safeInstance().newStreamingHash64(0));
  }

  private void readBlock(Frame current) throws IOException {
    int head = (int) number(3);
    int length = head >> 3;
    Format.check(length <= Format.MAX_BLOCK_BYTES, "a block is too long");
    switch (head >> 1 & 3) {
      case 0 -> stored.readFully(plain.array(), 0, length);
      case 1 -> Arrays.fill(plain.array(), 0, length, stored.readByte());
      case 2 -> length = decode(current.sequences, length);
      default -> Format.check(false, "a block is of no known kind");
    }
    current.window.add(plain.array(), length);
    boolean isLast = (head & 1) != 0;
    if (current.hash != null) {
      current.hash.update(plain.array(), 0, length);
      Format.check(
          !isLast || (int) number(4) == (int) current.hash.getValue(),
          "a frame fails its checksum");
    }
    plain.clear().limit(length);
    frame = isLast ? null : current;
  }

  private int decode(Sequences sequences, int length) throws IOException {
    stored.readFully(packed, 0, length);
    try {
      return sequences.decode(
          ByteBuffer.wrap(packed, 0, length).order(ByteOrder.LITTLE_ENDIAN), plain.array());
    } catch (IndexOutOfBoundsException | IllegalArgumentException | BufferUnderflowException e) {
      throw new IOException("bad zstd: a length in a block is out of range", e);
    }
  }

  private long number(int bytes) throws IOException {
    long value = 0;
    for (int i = 0; i < bytes; i++) {
      value |= (long) stored.readUnsignedByte() << (8 * i);
    }
    return value;
  }

  @Override
  public void close() throws IOException {
    stored.close();
  }
}
