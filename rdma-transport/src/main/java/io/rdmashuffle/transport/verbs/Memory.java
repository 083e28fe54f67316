package io.rdmashuffle.transport.verbs;

import static java.nio.charset.StandardCharsets.UTF_8;

/** C's memory by address. Arrays go byte by byte, since they are only names and handshakes. */
final class Memory {
  private Memory() {}

  static long get(long address, int sizeBytes) {
    return Jvm.FOREIGN.get(address, sizeBytes);
  }

  static void set(long address, int sizeBytes, long value) {
    Jvm.FOREIGN.set(address, sizeBytes, value);
  }

  static byte[] getBytes(long address, int length) {
    byte[] bytes = new byte[length];
    for (int i = 0; i < length; i++) {
      bytes[i] = (byte) get(address + i, 1);
    }
    return bytes;
  }

  static void setBytes(long address, byte[] bytes) {
    for (int i = 0; i < bytes.length; i++) {
      set(address + i, 1, bytes[i]);
    }
  }

  static String getString(long address) {
    int length = 0;
    while (get(address + length, 1) != 0) {
      length++;
    }
    return new String(getBytes(address, length), UTF_8);
  }
}
