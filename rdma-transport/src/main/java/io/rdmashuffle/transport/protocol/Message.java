package io.rdmashuffle.transport.protocol;

import java.net.ProtocolException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * What travels by SEND. A reader starts every exchange with a {@link Request}; the server answers
 * by writing into the request's slot. Each message ends with a {@link Crc}.
 *
 * <pre>
 * LOCATE   1:1 count:2 shuffle:4 stream:4 slot:20          count × mapId:8
 * PUSH     2:1 count:2 shuffle:4 stream:4 slot:20 skip:8   count × (mapId:8 start:4 end:4)
 * WRITTEN  3:1 tag:4 lengthBytes:4
 * </pre>
 */
public sealed interface Message {
  int MAX_BYTES = 2048;

  /** Requests that a reader may leave unanswered on one connection. */
  int MAX_OUTSTANDING = 8;

  void encodeFields(ByteBuffer out);

  /** The buffer must be empty. */
  default void encode(ByteBuffer out) {
    encodeFields(out);
    Crc.append(out, 0);
  }

  /** Requests of one stream are answered in order. */
  sealed interface Request extends Message {
    int shuffleId();

    int stream();

    Slot slot();
  }

  /** Asks for a {@link LocateReply}. With no map ids it only renews the lease on a shuffle. */
  record Locate(int shuffleId, int stream, Slot slot, long[] mapIds) implements Request {
    public static final int MAX_MAPS = 250;
    private static final byte TYPE = 1;

    @Override
    public void encodeFields(ByteBuffer out) {
      encodeHeader(out, TYPE, mapIds.length, this);
      for (long mapId : mapIds) {
        out.putLong(mapId);
      }
    }
  }

  /** Asks for a {@link PushReply}, leaving out the first {@code skipBytes} of the first block. */
  record Push(
      int shuffleId, int stream, Slot slot, long skipBytes, long[] mapIds, int[] starts, int[] ends)
      implements Request {
    public static final int MAX_BLOCKS = 125;
    private static final byte TYPE = 2;

    @Override
    public void encodeFields(ByteBuffer out) {
      encodeHeader(out, TYPE, mapIds.length, this);
      out.putLong(skipBytes);
      for (int i = 0; i < mapIds.length; i++) {
        out.putLong(mapIds[i]).putInt(starts[i]).putInt(ends[i]);
      }
    }
  }

  /** Follows a plain WRITE, in place of the immediate data that iWARP lacks. */
  record Written(int tag, int lengthBytes) implements Message {
    public static final int BYTES = 9 + Crc.BYTES;
    private static final byte TYPE = 3;

    @Override
    public void encodeFields(ByteBuffer out) {
      out.put(TYPE).putInt(tag).putInt(lengthBytes);
    }
  }

  /** The buffer must hold exactly one message. */
  static Message decode(ByteBuffer in) throws ProtocolException {
    Crc.check(in, in.limit() - Crc.BYTES, 0);
    in.limit(in.limit() - Crc.BYTES);
    try {
      byte type = in.get();
      Message message =
          type == Written.TYPE ? new Written(in.getInt(), in.getInt()) : decodeRequest(type, in);
      Rules.check(!in.hasRemaining(), "a message is too long");
      return message;
    } catch (BufferUnderflowException e) {
      throw new ProtocolException("a message is too short");
    }
  }

  private static void encodeHeader(ByteBuffer out, byte type, int count, Request request) {
    out.put(type).putShort((short) count).putInt(request.shuffleId()).putInt(request.stream());
    request.slot().encode(out);
  }

  private static Request decodeRequest(byte type, ByteBuffer in) throws ProtocolException {
    Rules.check(type == Locate.TYPE || type == Push.TYPE, "a message has an unknown type");
    int count = Short.toUnsignedInt(in.getShort());
    Rules.check(
        count <= (type == Locate.TYPE ? Locate.MAX_MAPS : Push.MAX_BLOCKS),
        "a request names too much");
    int shuffleId = in.getInt();
    int stream = in.getInt();
    Slot slot = Slot.decode(in);
    long[] mapIds = new long[count];
    if (type == Locate.TYPE) {
      Arrays.setAll(mapIds, unused -> in.getLong());
      return new Locate(shuffleId, stream, slot, mapIds);
    }
    long skipBytes = in.getLong();
    Rules.check(count > 0 && skipBytes >= 0, "a push asks for nothing");
    int[] starts = new int[count];
    int[] ends = new int[count];
    for (int i = 0; i < count; i++) {
      mapIds[i] = in.getLong();
      starts[i] = in.getInt();
      ends[i] = in.getInt();
    }
    return new Push(shuffleId, stream, slot, skipBytes, mapIds, starts, ends);
  }
}
