package io.rdmashuffle.transport.verbs;

import static io.rdmashuffle.transport.verbs.Constants.AF_INET;
import static io.rdmashuffle.transport.verbs.Constants.AF_INET6;
import static io.rdmashuffle.transport.verbs.Structs.IN4;
import static io.rdmashuffle.transport.verbs.Structs.IN4_ADDRESS;
import static io.rdmashuffle.transport.verbs.Structs.IN4_FAMILY;
import static io.rdmashuffle.transport.verbs.Structs.IN4_PORT;
import static io.rdmashuffle.transport.verbs.Structs.IN6;
import static io.rdmashuffle.transport.verbs.Structs.IN6_ADDRESS;
import static io.rdmashuffle.transport.verbs.Structs.IN6_FAMILY;
import static io.rdmashuffle.transport.verbs.Structs.IN6_PORT;

import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;

/** Zeroed C memory for arguments and results, all freed together. */
final class Scratch implements AutoCloseable {
  /** Newer libraries may fill in a struct that has grown. */
  private static final int GROWTH_BYTES = 64;

  private final List<Long> blocks = new ArrayList<>();

  long allocate(long sizeBytes) {
    long block = Call.CALLOC.invoke(1, sizeBytes + GROWTH_BYTES);
    if (block == 0) {
      throw new OutOfMemoryError("calloc failed");
    }
    blocks.add(block);
    return block;
  }

  long allocate(Struct struct) {
    return allocate(struct.sizeBytes());
  }

  long pointer() {
    return allocate(Long.BYTES);
  }

  /** The copy ends in a zero byte, so it also serves as a C string. */
  long copyOf(byte[] bytes) {
    long copy = allocate(bytes.length + 1L);
    Memory.setBytes(copy, bytes);
    return copy;
  }

  long socketAddress(InetAddress host, int port) {
    boolean v4 = host instanceof Inet4Address;
    long address = allocate(v4 ? IN4 : IN6);
    (v4 ? IN4_FAMILY : IN6_FAMILY).set(address, v4 ? AF_INET : AF_INET6);
    (v4 ? IN4_PORT : IN6_PORT).set(address, Short.reverseBytes((short) port));
    Memory.setBytes((v4 ? IN4_ADDRESS : IN6_ADDRESS).address(address), host.getAddress());
    return address;
  }

  @Override
  public void close() {
    blocks.forEach(block -> Call.FREE.invoke(block));
    blocks.clear();
  }
}
