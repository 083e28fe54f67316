package io.rdmashuffle.transport.verbs;

import java.nio.ByteBuffer;

/**
 * This Java's way to C's functions and memory. Pointers are longs throughout, which costs no
 * allocation.
 *
 * <p>Every function in use takes at most six integers or pointers, which both supported ABIs pass
 * in registers, ignoring the spare ones. So two signatures serve them all, and start-up links two
 * stubs instead of fifty.
 */
sealed interface Foreign permits StandardForeign, IncubatorForeign {
  /**
   * Buffers over one range of memory. If they are guarded, using them throws once this is closed.
   */
  interface Views extends AutoCloseable {
    ByteBuffer slice(long offset, int length);

    @Override
    void close();
  }

  /** The address of a function of the C library or the dynamic loader. */
  long systemFunction(String name);

  long call(
      long function, long first, long second, long third, long fourth, long fifth, long sixth);

  /** The same, for a function that is called often. */
  long call(long function, long first, long second, long third);

  /**
   * What this thread's last {@link #call} left in errno. Java 17 can't save it in time, so there
   * the JVM's own wait for a safepoint now and then turns it into EAGAIN or EINTR.
   */
  int errno();

  /** For the verbs of the data path, which return an int and set no errno. */
  int callVerb(long function, long first, long second, long third);

  /** An unsigned number of 1, 2, 4 or 8 bytes. */
  long get(long address, int sizeBytes);

  void set(long address, int sizeBytes, long value);

  Views views(long address, long sizeBytes, boolean guarded);
}
