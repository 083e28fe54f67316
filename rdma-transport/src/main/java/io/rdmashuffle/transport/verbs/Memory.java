package io.rdmashuffle.transport.verbs;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** Access to C's memory by address. Pointers are longs throughout, which costs no allocation. */
@SuppressWarnings("restricted")
final class Memory {
  private static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

  private Memory() {}

  static long get(long address, int sizeBytes) {
    return switch (sizeBytes) {
      case 1 -> Byte.toUnsignedLong(ALL.get(ValueLayout.JAVA_BYTE, address));
      case 2 -> Short.toUnsignedLong(ALL.get(ValueLayout.JAVA_SHORT, address));
      case 4 -> Integer.toUnsignedLong(ALL.get(ValueLayout.JAVA_INT, address));
      default -> ALL.get(ValueLayout.JAVA_LONG, address);
    };
  }

  static void set(long address, int sizeBytes, long value) {
    switch (sizeBytes) {
      case 1 -> ALL.set(ValueLayout.JAVA_BYTE, address, (byte) value);
      case 2 -> ALL.set(ValueLayout.JAVA_SHORT, address, (short) value);
      case 4 -> ALL.set(ValueLayout.JAVA_INT, address, (int) value);
      default -> ALL.set(ValueLayout.JAVA_LONG, address, value);
    }
  }

  static byte[] getBytes(long address, int length) {
    return ALL.asSlice(address, length).toArray(ValueLayout.JAVA_BYTE);
  }

  static void setBytes(long address, byte[] bytes) {
    MemorySegment.copy(bytes, 0, ALL, ValueLayout.JAVA_BYTE, address, bytes.length);
  }

  static String getString(long address) {
    int length = 0;
    while (get(address + length, 1) != 0) {
      length++;
    }
    return new String(getBytes(address, length), UTF_8);
  }
}
