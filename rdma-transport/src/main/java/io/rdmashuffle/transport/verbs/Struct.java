package io.rdmashuffle.transport.verbs;

/**
 * A C struct.
 *
 * @param sizeBytes its size, or {@link #OPAQUE} if only the library allocates it
 */
record Struct(String name, int sizeBytes) {
  static final int OPAQUE = 0;

  Field field(String path, int offset, int sizeBytes) {
    return new Field(name, path, offset, sizeBytes);
  }

  /** The address of one element of an array of this struct. */
  long element(long array, int index) {
    return array + (long) index * sizeBytes;
  }
}
