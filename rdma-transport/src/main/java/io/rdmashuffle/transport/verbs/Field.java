package io.rdmashuffle.transport.verbs;

/** A member of a C struct, read as an unsigned number. Each method takes the struct's address. */
record Field(String struct, String path, int offset, int sizeBytes) {
  long address(long base) {
    return base + offset;
  }

  long get(long base) {
    return Memory.get(base + offset, sizeBytes);
  }

  int getInt(long base) {
    return (int) get(base);
  }

  void set(long base, long value) {
    Memory.set(base + offset, sizeBytes, value);
  }
}
