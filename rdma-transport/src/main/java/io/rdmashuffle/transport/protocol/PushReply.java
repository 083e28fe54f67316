package io.rdmashuffle.transport.protocol;

import java.net.ProtocolException;
import java.nio.ByteBuffer;

/**
 * The whole length of each block of the request, then as much of their bytes as fits.
 *
 * <pre>count × lengthBytes:8   data</pre>
 */
public final class PushReply {
  /** The length of a block that the server can't read. It adds no data. */
  public static final long NOT_SERVED = -1;

  private PushReply() {}

  /** The same for any count, so that a reader who knows the lengths can ask ahead. */
  public static int dataCapacity(int slotBytes) {
    return slotBytes - Message.Push.MAX_BLOCKS * Long.BYTES - Message.Written.BYTES;
  }

  public static void encodeLength(ByteBuffer out, long length) {
    out.putLong(length);
  }

  /** Leaves the buffer at the data, having checked that there is exactly as much as is due. */
  public static long[] decodeLengths(ByteBuffer in, Message.Push request) throws ProtocolException {
    long[] lengths = new long[request.mapIds().length];
    Message.check(in.remaining() >= lengths.length * Long.BYTES, "a PUSH reply is too short");
    int capacity = dataCapacity(request.slot().sizeBytes());
    long due = 0;
    for (int i = 0; i < lengths.length; i++) {
      lengths[i] = in.getLong();
      long skipBytes = i == 0 ? request.skipBytes() : 0;
      if (lengths[i] != NOT_SERVED) {
        Message.check(lengths[i] >= skipBytes, "a pushed block has an impossible length");
        due += Math.min(lengths[i] - skipBytes, capacity - due);
      }
    }
    Message.check(in.remaining() == due, "a PUSH reply has the wrong length");
    return lengths;
  }
}
