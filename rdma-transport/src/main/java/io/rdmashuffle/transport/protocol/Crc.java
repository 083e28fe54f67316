package io.rdmashuffle.transport.protocol;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/**
 * The CRC32C that ends every message and every reply's header. A card may flip a bit and report
 * success, and a wrong offset or length would yield another block's well-formed bytes.
 */
public final class Crc {
  /** What arrived is not what was sent. */
  public static final class Mismatch extends ProtocolException {
    private static final long serialVersionUID = 1;

    private Mismatch() {
      super("a message or a reply fails its checksum");
    }
  }

  static final int BYTES = Integer.BYTES;

  private Crc() {}

  /** Covers all that the buffer holds, and the tag of the slot that it is meant for, if any. */
  static void append(ByteBuffer out, int tag) {
    out.putInt(of(out, out.position()) ^ tag);
  }

  /** The buffer's first {@code length} bytes must be followed by their checksum. */
  static void check(ByteBuffer in, int length, int tag) throws Mismatch {
    if (length < 0 || in.limit() < length + BYTES || in.getInt(length) != (of(in, length) ^ tag)) {
      throw new Mismatch();
    }
  }

  private static int of(ByteBuffer buffer, int length) {
    CRC32C crc = new CRC32C();
    // Through the heap, since Java 17 refuses to sum a buffer that can be unmapped.
    byte[] bytes = new byte[length];
    buffer.get(0, bytes);
    crc.update(bytes);
    return (int) crc.getValue();
  }
}
