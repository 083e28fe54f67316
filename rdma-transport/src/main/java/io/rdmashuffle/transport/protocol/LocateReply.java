package io.rdmashuffle.transport.protocol;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * One location for each map id of the request, in its order.
 *
 * <pre>epoch:8 count × location:48  crc:4</pre>
 *
 * @param epoch changes when the server releases the shuffle, which voids its earlier locations
 */
public record LocateReply(long epoch, List<Location> locations) {
  public static int sizeBytes(int count) {
    return Long.BYTES + count * Location.BYTES + Crc.BYTES;
  }

  public void encode(ByteBuffer out, Slot slot) {
    out.putLong(epoch);
    locations.forEach(location -> location.encode(out));
    Crc.append(out, slot.tag());
  }

  public static LocateReply decode(ByteBuffer in, Slot slot, int count) throws ProtocolException {
    Rules.check(in.remaining() == sizeBytes(count), "a LOCATE reply has the wrong length");
    Crc.check(in, sizeBytes(count) - Crc.BYTES, slot.tag());
    long epoch = in.getLong();
    List<Location> locations = new ArrayList<>(count);
    for (int i = 0; i < count; i++) {
      locations.add(Location.decode(in));
    }
    return new LocateReply(epoch, locations);
  }
}
