package io.rdmashuffle.transport.verbs;

import static io.rdmashuffle.transport.verbs.Constants.IBV_LINK_LAYER_ETHERNET;
import static io.rdmashuffle.transport.verbs.Constants.IBV_ODP_SUPPORT;
import static io.rdmashuffle.transport.verbs.Constants.IBV_ODP_SUPPORT_READ;
import static io.rdmashuffle.transport.verbs.Constants.IBV_PORT_ACTIVE;
import static io.rdmashuffle.transport.verbs.Constants.IBV_TRANSPORT_IWARP;
import static io.rdmashuffle.transport.verbs.Structs.ASYNC_EVENT;
import static io.rdmashuffle.transport.verbs.Structs.CONTEXT_ABI_COMPAT;
import static io.rdmashuffle.transport.verbs.Structs.CONTEXT_ASYNC_FD;
import static io.rdmashuffle.transport.verbs.Structs.CONTEXT_DEVICE;
import static io.rdmashuffle.transport.verbs.Structs.DEVICE_ATTR;
import static io.rdmashuffle.transport.verbs.Structs.DEVICE_ATTR_EX;
import static io.rdmashuffle.transport.verbs.Structs.DEVICE_MAX_CQE;
import static io.rdmashuffle.transport.verbs.Structs.DEVICE_MAX_INIT_RD_ATOM;
import static io.rdmashuffle.transport.verbs.Structs.DEVICE_MAX_MR;
import static io.rdmashuffle.transport.verbs.Structs.DEVICE_MAX_MR_SIZE;
import static io.rdmashuffle.transport.verbs.Structs.DEVICE_MAX_QP_WR;
import static io.rdmashuffle.transport.verbs.Structs.DEVICE_MAX_RD_ATOM;
import static io.rdmashuffle.transport.verbs.Structs.DEVICE_MAX_SRQ;
import static io.rdmashuffle.transport.verbs.Structs.DEVICE_MAX_SRQ_WR;
import static io.rdmashuffle.transport.verbs.Structs.DEVICE_NAME;
import static io.rdmashuffle.transport.verbs.Structs.DEVICE_ODP;
import static io.rdmashuffle.transport.verbs.Structs.DEVICE_ODP_RC;
import static io.rdmashuffle.transport.verbs.Structs.DEVICE_TRANSPORT;
import static io.rdmashuffle.transport.verbs.Structs.EXTENDED_CONTEXT;
import static io.rdmashuffle.transport.verbs.Structs.EXTENDED_QUERY_DEVICE;
import static io.rdmashuffle.transport.verbs.Structs.EXTENDED_SIZE;
import static io.rdmashuffle.transport.verbs.Structs.PORT_ATTR;
import static io.rdmashuffle.transport.verbs.Structs.PORT_LINK_LAYER;
import static io.rdmashuffle.transport.verbs.Structs.PORT_MAX_MSG;
import static io.rdmashuffle.transport.verbs.Structs.PORT_SPEED;
import static io.rdmashuffle.transport.verbs.Structs.PORT_STATE;
import static io.rdmashuffle.transport.verbs.Structs.PORT_WIDTH;

import org.jspecify.annotations.Nullable;

/** An open device, owned by librdmacm and shared by the whole process. */
public record Context(long address) {
  public String deviceName() {
    return Memory.getString(DEVICE_NAME.address(CONTEXT_DEVICE.get(address)));
  }

  public int asyncDescriptor() {
    return CONTEXT_ASYNC_FD.getInt(address);
  }

  public DeviceLimits limits(int portNumber) throws VerbsException {
    try (Scratch scratch = new Scratch()) {
      long device = scratch.allocate(DEVICE_ATTR);
      long port = scratch.allocate(PORT_ATTR);
      Call.IBV_QUERY_DEVICE.status(address, device);
      Call.IBV_QUERY_PORT.status(address, portNumber, port);
      long regionBytes = DEVICE_MAX_MR_SIZE.get(device);
      return new DeviceLimits(
          PORT_STATE.getInt(port) == IBV_PORT_ACTIVE,
          PORT_LINK_LAYER.getInt(port) != IBV_LINK_LAYER_ETHERNET,
          rateGbps(PORT_WIDTH.getInt(port), PORT_SPEED.getInt(port)),
          DEVICE_TRANSPORT.getInt(CONTEXT_DEVICE.get(address)) == IBV_TRANSPORT_IWARP,
          pagesOnDemand(scratch),
          DEVICE_MAX_QP_WR.getInt(device),
          DEVICE_MAX_SRQ.getInt(device) > 0 ? DEVICE_MAX_SRQ_WR.getInt(device) : 0,
          DEVICE_MAX_CQE.getInt(device),
          Math.min(DEVICE_MAX_RD_ATOM.getInt(device), DEVICE_MAX_INIT_RD_ATOM.getInt(device)),
          DEVICE_MAX_MR.getInt(device),
          regionBytes < 0 ? Long.MAX_VALUE : regionBytes,
          PORT_MAX_MSG.get(port));
    }
  }

  /** The codes are those of the kernel's ib_port_width and ib_port_speed. Zero if unknown. */
  private static int rateGbps(int width, int speed) {
    int lanes =
        switch (width) {
          case 1 -> 1;
          case 16 -> 2;
          case 2 -> 4;
          case 4 -> 8;
          case 8 -> 12;
          default -> 0;
        };
    double laneGbps =
        switch (speed) {
          case 1 -> 2.5;
          case 2 -> 5;
          case 4, 8 -> 10;
          case 16 -> 14;
          case 32 -> 25;
          case 64 -> 50;
          case 128 -> 100;
          default -> 0;
        };
    return (int) (lanes * laneGbps);
  }

  private boolean pagesOnDemand(Scratch scratch) {
    long query = extendedVerb(EXTENDED_QUERY_DEVICE);
    long attributes = scratch.allocate(DEVICE_ATTR_EX);
    return query != 0
        && (int) Jvm.FOREIGN.call(query, address, 0, attributes, DEVICE_ATTR_EX.sizeBytes(), 0, 0)
            == 0
        && (DEVICE_ODP.get(attributes) & IBV_ODP_SUPPORT) != 0
        && (DEVICE_ODP_RC.get(attributes) & IBV_ODP_SUPPORT_READ) != 0;
  }

  /** The function in that slot, or zero if this library or provider has none. */
  long extendedVerb(Field slot) {
    boolean present =
        CONTEXT_ABI_COMPAT.get(address) == -1
            && EXTENDED_SIZE.get(address) >= EXTENDED_CONTEXT.sizeBytes() - slot.offset();
    return present ? slot.get(address) : 0;
  }

  /** The next asynchronous event, already acknowledged, or null. */
  public @Nullable AsyncEvent nextAsyncEvent() throws VerbsException {
    try (Scratch scratch = new Scratch()) {
      long event = scratch.allocate(ASYNC_EVENT);
      if (!Call.IBV_GET_ASYNC_EVENT.ready(address, event)) {
        return null;
      }
      AsyncEvent copy = AsyncEvent.copyOf(event);
      Call.IBV_ACK_ASYNC_EVENT.invoke(event);
      return copy;
    }
  }
}
