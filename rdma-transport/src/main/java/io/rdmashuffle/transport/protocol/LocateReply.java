package io.rdmashuffle.transport.protocol;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * One location for each map id of the request, in its order.
 *
 * <pre>epoch:8 count × location:48</pre>
 *
 * @param epoch changes when the server releases the shuffle, which voids its earlier locations
 */
public record LocateReply(long epoch, List<Location> locations) {
  public void encode(ByteBuffer out) {
    out.putLong(epoch);
    locations.forEach(location -> location.encode(out));
  }

  public static LocateReply decode(ByteBuffer in, int count) throws ProtocolException {
    Message.check(
        in.remaining() == Long.BYTES + count * Location.BYTES,
        "a LOCATE reply has the wrong length");
    long epoch = in.getLong();
    List<Location> locations = new ArrayList<>(count);
    for (int i = 0; i < count; i++) {
      locations.add(Location.decode(in));
    }
    return new LocateReply(epoch, locations);
  }
}
