package io.rdmashuffle.transport.files;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Tells whether one thread's reads went to the disk, by the kernel's count of the bytes that the
 * thread has made a disk read. That needs no foreign call and, unlike mincore, is true for another
 * user's file. Looking costs as much as several cached reads, so only slow reads lead to a look.
 */
final class DiskMeter {
  private static final ThreadLocal<DiskMeter> OF_THREAD = ThreadLocal.withInitial(DiskMeter::new);
  private static final Pattern COUNT = Pattern.compile("\nread_bytes: (\\d+)");

  /** Less than any disk takes. */
  private static final long SLOW_NANOS = 25_000;

  /** After such a pause the count may include other work, such as a task's scan of a table. */
  private static final long PAUSE_NANOS = 10_000_000;

  /** So many reads after any thread's miss are all watched. From then on, a sample is. */
  private static final int WATCHFUL_READS = 256;

  /** A prime, so that it falls on each of a caller's kinds of read in turn. */
  private static final int SAMPLE_PERIOD = 61;

  private static final AtomicLong MISSES = new AtomicLong();

  private long knownMisses;
  private long countedBytes = kernelCount();
  private long lastReadNanos = System.nanoTime();
  private long readsSinceMiss;
  private boolean isSending;

  private DiskMeter() {}

  static DiskMeter ofThread() {
    return OF_THREAD.get();
  }

  /** Whether the next read is worth watching, though nothing says that its file is cold. */
  boolean isDue() {
    if (knownMisses != MISSES.get()) {
      knownMisses = MISSES.get();
      readsSinceMiss = 0;
    }
    return ++readsSinceMiss < WATCHFUL_READS || readsSinceMiss % SAMPLE_PERIOD == 0;
  }

  /** Fills what remains of the target, and returns how many bytes the disk read meanwhile. */
  long read(SharedFile file, ByteBuffer target, long position) throws IOException {
    long start = System.nanoTime();
    if (isSending || start - lastReadNanos > PAUSE_NANOS) {
      catchUp();
      start = System.nanoTime();
    }
    file.read(target, position);
    lastReadNanos = System.nanoTime();
    return lastReadNanos - start > SLOW_NANOS ? count() : 0;
  }

  /** The engine is about to send a block from this thread. Its reads are counted afterwards. */
  void onSend() {
    if (isDue()) {
      catchUp();
    }
    isSending = true;
  }

  private void catchUp() {
    if (isSending) {
      var unused = count();
    } else {
      countedBytes = kernelCount();
    }
    isSending = false;
  }

  private long count() {
    long bytes = Math.max(0, kernelCount() - countedBytes);
    if (bytes > 0) {
      countedBytes += bytes;
      MISSES.incrementAndGet();
      DiskUse.DISK_BYTES.add(bytes);
      DiskUse.DISK_READS.add(1);
    }
    return bytes;
  }

  /** Zero where the kernel does not tell. Every file then seems cached, and none is read ahead. */
  private static long kernelCount() {
    try (InputStream counts = new FileInputStream("/proc/thread-self/io")) {
      Matcher found = COUNT.matcher(new String(counts.readNBytes(256), US_ASCII));
      return found.find() ? Long.parseLong(found.group(1)) : 0;
    } catch (IOException e) {
      return 0;
    }
  }
}
