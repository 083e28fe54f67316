package io.rdmashuffle.transport.files;

import io.rdmashuffle.transport.api.IndexFormat;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Says where a map output's partitions lie in its data file. For any thread, once it is shared. */
public final class Index implements AutoCloseable {
  /** A service reads files that any user wrote, so their size must not decide its heap. */
  private static final int MAX_LOADED_BYTES = 16 << 20;

  /** Rows up to this far apart are fetched in one read. */
  private static final int NEAR_BYTES = 256;

  record Span(long start, long length) {}

  private final SharedFile file;
  private final ReadAhead ahead;
  private final IndexFormat format;
  private final long sizeBytes;
  private final long dataBytes;
  private final long partitions;
  private @Nullable ByteBuffer loaded;

  Index(Path path, @Nullable String owner, IndexFormat format, long dataBytes) throws IOException {
    this.format = format;
    this.dataBytes = dataBytes;
    file = new SharedFile(path, owner);
    ahead = new ReadAhead(file, path.toString());
    try {
      sizeBytes = file.size();
    } catch (IOException e) {
      file.close();
      throw e;
    }
    partitions = Math.max(0, sizeBytes - Long.BYTES) / format.rowBytes();
  }

  /** Where each partition starts, and then where the last one ends. */
  public static long[] offsetsIn(Path path, IndexFormat format, long dataBytes) throws IOException {
    try (Index index = new Index(path, null, format, dataBytes)) {
      if (index.partitions == 0 || index.sizeBytes >= MAX_LOADED_BYTES) {
        throw new IOException("the index is empty, or too long to hold");
      }
      ByteBuffer rows = index.load();
      long[] offsets = new long[(int) index.partitions + 1];
      Arrays.setAll(offsets, row -> index.offset(row, rows.getLong(row * format.rowBytes())));
      return offsets;
    }
  }

  long sizeBytes() {
    return sizeBytes;
  }

  /** Copies the index to the heap, and closes its file. */
  ByteBuffer load() throws IOException {
    ByteBuffer rows = ByteBuffer.allocate((int) sizeBytes);
    ahead.read(rows, 0, Long.MAX_VALUE);
    file.close();
    loaded = rows;
    return rows;
  }

  /** Checks the request against the index, and the index against the data. */
  Span spanOf(int start, int end) throws IOException {
    if (start < 0 || start > end || end > partitions || sizeBytes < Long.BYTES) {
      throw new IOException("the index has no such partitions");
    }
    long first = (long) start * format.rowBytes();
    long last = (long) end * format.rowBytes();
    ByteBuffer rows = loaded;
    if (rows != null) {
      return checked(
          offset(start, rows.getLong((int) first)), offset(end, rows.getLong((int) last)));
    }
    if (last - first <= NEAR_BYTES) {
      rows = ByteBuffer.allocate((int) (last - first) + Long.BYTES);
      read(rows, first);
    } else {
      rows = ByteBuffer.allocate(2 * Long.BYTES);
      read(rows.limit(Long.BYTES), first);
      read(rows.limit(2 * Long.BYTES), last);
    }
    return checked(
        offset(start, rows.getLong(0)), offset(end, rows.getLong(rows.limit() - Long.BYTES)));
  }

  private void read(ByteBuffer rows, long position) throws IOException {
    ahead.read(rows, position, rows.remaining());
  }

  private Span checked(long from, long to) throws IOException {
    if (from < 0 || from > to || to > dataBytes) {
      throw new IOException("the index does not match the data");
    }
    return new Span(from, to - from);
  }

  /** Where a partition starts, or the last one ends, given the first long of that row. */
  private long offset(int row, long firstLong) {
    return switch (format) {
      case OFFSETS -> firstLong;
      case RECORDS -> row == partitions ? dataBytes : firstLong;
      case LONGS_AS_DATA, RECORDS_AS_DATA ->
          row == partitions ? dataBytes : (long) row * format.rowBytes();
    };
  }

  @Override
  public void close() {
    if (loaded == null) {
      file.close();
    }
  }
}
