package io.rdmashuffle.transport.verbs;

import static io.rdmashuffle.transport.verbs.Constants.MADV_HUGEPAGE;
import static io.rdmashuffle.transport.verbs.Constants.MAP_ANONYMOUS;
import static io.rdmashuffle.transport.verbs.Constants.MAP_PRIVATE;
import static io.rdmashuffle.transport.verbs.Constants.MAP_SHARED;
import static io.rdmashuffle.transport.verbs.Constants.O_RDONLY;
import static io.rdmashuffle.transport.verbs.Constants.O_RDWR;
import static io.rdmashuffle.transport.verbs.Constants.PROT_READ;
import static io.rdmashuffle.transport.verbs.Constants.PROT_WRITE;
import static io.rdmashuffle.transport.verbs.Constants._SC_PAGESIZE;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Pages from mmap: a file's, which only the device reads, or fresh ones. */
public final class Mapping implements AutoCloseable {
  public static final long PAGE_BYTES = Call.SYSCONF.invoke(_SC_PAGESIZE);

  private static final long HUGE_PAGE_BYTES = 2 << 20;

  private final long address;
  private final long sizeBytes;
  private Foreign.@Nullable Views views;

  private Mapping(long address, long sizeBytes) {
    this.address = address;
    this.sizeBytes = sizeBytes;
  }

  public static Mapping anonymous(long sizeBytes) throws VerbsException {
    return new Mapping(
        Call.MMAP.pointer(0, sizeBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
        sizeBytes);
  }

  /**
   * Fresh memory, in huge pages where the kernel has them: a card then needs one translation for a
   * whole buffer. The size must be in whole pages.
   */
  public static Mapping inHugePages(long sizeBytes) throws VerbsException {
    long start = anonymous(sizeBytes + HUGE_PAGE_BYTES).address;
    long lead = Math.floorMod(-start, HUGE_PAGE_BYTES);
    if (lead > 0) {
      Call.MUNMAP.invoke(start, lead);
    }
    Call.MUNMAP.invoke(start + lead + sizeBytes, HUGE_PAGE_BYTES - lead);
    Call.MADVISE.invoke(start + lead, sizeBytes, MADV_HUGEPAGE);
    return new Mapping(start + lead, sizeBytes);
  }

  public static Mapping ofFile(Path file, long sizeBytes, boolean writable) throws VerbsException {
    int descriptor = HeldFile.open(file, writable ? O_RDWR : O_RDONLY);
    try {
      int protection = writable ? PROT_READ | PROT_WRITE : PROT_READ;
      return new Mapping(
          Call.MMAP.pointer(0, sizeBytes, protection, MAP_SHARED, descriptor, 0), sizeBytes);
    } finally {
      Call.CLOSE.invoke(descriptor);
    }
  }

  /** What the kernel charges for pinning this many bytes. */
  public static long inWholePages(long bytes) {
    return (bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
  }

  public long address() {
    return address;
  }

  public long sizeBytes() {
    return sizeBytes;
  }

  /** Once this mapping is closed, using the view throws instead of crashing the JVM. */
  public synchronized ByteBuffer view(long offset, int length) {
    if (views == null) {
      views = Jvm.FOREIGN.views(address, sizeBytes, true);
    }
    return views.slice(offset, length);
  }

  /** For a buffer that never leaves its owner. On Java 17 a guard makes each file read allocate. */
  public ByteBuffer unguardedView(long offset, int length) {
    try (Foreign.Views one = Jvm.FOREIGN.views(address + offset, length, false)) {
      return one.slice(0, length);
    }
  }

  @Override
  public synchronized void close() {
    if (views != null) {
      views.close();
    }
    Call.MUNMAP.invoke(address, sizeBytes);
  }
}
