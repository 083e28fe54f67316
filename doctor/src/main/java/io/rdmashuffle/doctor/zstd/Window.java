package io.rdmashuffle.doctor.zstd;

import java.io.IOException;
import java.util.Arrays;

/** A frame's latest bytes, which its next may repeat. It grows only as they come. */
final class Window {
  private final int maxBytes;
  private byte[] ring = new byte[0];
  private long written;

  Window(long sizeBytes) {
    maxBytes = (int) Math.min(Integer.MAX_VALUE - 8, Math.max(Format.MAX_BLOCK_BYTES, sizeBytes));
  }

  void add(byte[] block, int length) throws IOException {
    if (written + length > ring.length && ring.length < maxBytes) {
      int size = (int) Math.min(maxBytes, 2 * (written + length));
      if (size > Runtime.getRuntime().maxMemory() / 3) {
        throw new IOException(
            "its zstd window needs more memory: run java -Xmx" + (maxBytes >> 18) + "m");
      }
      ring = Arrays.copyOf(ring, size);
    }
    for (int done = 0; done < length; ) {
      int at = (int) (written % ring.length);
      int part = Math.min(length - done, ring.length - at);
      System.arraycopy(block, done, ring, at, part);
      done += part;
      written += part;
    }
  }

  /** Appends to a block that comes after the window, from so far back. */
  void repeat(byte[] block, int at, long distance, int length) throws IOException {
    Format.check(
        distance > 0 && distance - at <= Math.min(written, ring.length),
        "a match begins too far back");
    for (int end = at + length, part; at < end; at += part) {
      if (distance > at) {
        int from = (int) ((written + at - distance) % ring.length);
        part = (int) Math.min(Math.min(end - at, distance - at), ring.length - from);
        System.arraycopy(ring, from, block, at, part);
      } else {
        part = (int) Math.min(end - at, distance);
        System.arraycopy(block, at - (int) distance, block, at, part);
      }
    }
  }
}
