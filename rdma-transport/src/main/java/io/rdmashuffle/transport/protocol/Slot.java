package io.rdmashuffle.transport.protocol;

import java.net.ProtocolException;
import java.nio.ByteBuffer;

/**
 * The reader's memory that a reply is written into.
 *
 * <pre>tag:4 address:8 key:4 sizeBytes:4</pre>
 *
 * @param tag the slot's number and generation, which the server hands back with the reply
 */
public record Slot(int tag, long address, int key, int sizeBytes) {
  /** Holds the longest reply to a LOCATE. */
  public static final int MIN_BYTES = 16 << 10;

  void encode(ByteBuffer out) {
    out.putInt(tag).putLong(address).putInt(key).putInt(sizeBytes);
  }

  static Slot decode(ByteBuffer in) throws ProtocolException {
    Slot slot = new Slot(in.getInt(), in.getLong(), in.getInt(), in.getInt());
    Rules.check(slot.sizeBytes >= MIN_BYTES, "a slot is too small");
    return slot;
  }
}
