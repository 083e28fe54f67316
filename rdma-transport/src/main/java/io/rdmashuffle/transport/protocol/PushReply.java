package io.rdmashuffle.transport.protocol;

import java.net.ProtocolException;
import java.nio.ByteBuffer;

/**
 * The whole length of each block of the request, then as much of their bytes as fits.
 *
 * <pre>count × lengthBytes:8  crc:4  data</pre>
 */
public final class PushReply {
  /** The length of a block that the server can't read. It adds no data. */
  public static final long NOT_SERVED = -1;

  private PushReply() {}

  /** The same for any count, so that a reader who knows the lengths can ask ahead. */
  public static int dataCapacity(int slotBytes) {
    return slotBytes - headerBytes(Message.Push.MAX_BLOCKS) - Message.Written.BYTES;
  }

  public static int headerBytes(int count) {
    return count * Long.BYTES + Crc.BYTES;
  }

  public static void encodeHeader(ByteBuffer out, Slot slot, long[] lengths) {
    for (long length : lengths) {
      out.putLong(length);
    }
    Crc.append(out, slot.tag());
  }

  /** Leaves the buffer at the data, having checked that there is exactly as much as is due. */
  public static long[] decodeLengths(ByteBuffer in, Message.Push request) throws ProtocolException {
    long[] lengths = new long[request.mapIds().length];
    Crc.check(in, lengths.length * Long.BYTES, request.slot().tag());
    int capacity = dataCapacity(request.slot().sizeBytes());
    long due = 0;
    for (int i = 0; i < lengths.length; i++) {
      lengths[i] = in.getLong();
      long skipBytes = i == 0 ? request.skipBytes() : 0;
      if (lengths[i] != NOT_SERVED) {
        Rules.check(lengths[i] >= skipBytes, "a pushed block has an impossible length");
        due += Math.min(lengths[i] - skipBytes, capacity - due);
      }
    }
    in.position(headerBytes(lengths.length));
    Rules.check(in.remaining() == due, "a PUSH reply has the wrong length");
    return lengths;
  }
}
