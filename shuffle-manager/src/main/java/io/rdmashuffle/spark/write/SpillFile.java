package io.rdmashuffle.spark.write;

import io.rdmashuffle.spark.format.Encoder;
import java.io.BufferedInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * All of a task's spills, in one file. A spill is a run of compressed pieces, one for each
 * partition that had bytes. Merging them is copying, since pieces can follow each other.
 */
final class SpillFile implements AutoCloseable {
  private static final int COPY_BYTES = 128 << 10;

  /** Shared among the runs, so that small pieces don't cost a read each. */
  private static final int READ_AHEAD_BYTES = 4 << 20;

  private final File path;
  private final List<Run> runs = new ArrayList<>();
  private final byte[] copied = new byte[COPY_BYTES];
  private @Nullable RandomAccessFile file;
  private long size;

  SpillFile(File path) {
    this.path = path;
  }

  /** Returns the bytes that it added. */
  long addRun(PartitionBuffers buffers, Function<OutputStream, Encoder> encoders)
      throws IOException {
    IntStream.Builder partitions = IntStream.builder();
    LongStream.Builder lengths = LongStream.builder();
    try (FileSink sink = new FileSink(path, null, nanos -> {});
        Encoder encoder = encoders.apply(sink)) {
      for (int partition = 0; partition < buffers.partitionCount(); partition++) {
        long start = sink.position();
        buffers.encode(partition, encoder);
        if (sink.position() > start) {
          partitions.add(partition);
          lengths.add(sink.position() - start);
        }
      }
      sink.finish(false);
      runs.add(new Run(size, partitions.build().toArray(), lengths.build().toArray()));
      size += sink.position();
      return sink.position();
    }
  }

  /** Copies a partition's pieces, oldest first. Call it for every partition, in order. */
  void copy(int partition, OutputStream out) throws IOException {
    for (Run run : runs) {
      run.copy(partition, out);
    }
  }

  private RandomAccessFile opened() throws IOException {
    if (file == null) {
      file = new RandomAccessFile(path, "r");
    }
    return file;
  }

  @Override
  public void close() throws IOException {
    try {
      if (file != null) {
        file.close();
      }
    } finally {
      Files.deleteIfExists(path.toPath());
    }
  }

  private final class Run {
    private final long start;
    private final int[] partitions;
    private final long[] lengths;
    private @Nullable InputStream in;
    private int next;

    Run(long start, int[] partitions, long[] lengths) {
      this.start = start;
      this.partitions = partitions;
      this.lengths = lengths;
    }

    void copy(int partition, OutputStream out) throws IOException {
      if (next == partitions.length || partitions[next] != partition) {
        return;
      }
      if (in == null) {
        int share = Math.min(COPY_BYTES, 1 + READ_AHEAD_BYTES / runs.size());
        in = new BufferedInputStream(new Tail(start), share);
      }
      for (long left = lengths[next++]; left > 0; ) {
        int count = in.read(copied, 0, (int) Math.min(left, COPY_BYTES));
        if (count < 0) {
          throw new IOException("the spill file " + path + " is shorter than what was written");
        }
        out.write(copied, 0, count);
        left -= count;
      }
    }
  }

  /** The file from some position on. */
  private final class Tail extends InputStream {
    private long position;

    Tail(long position) {
      this.position = position;
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
      opened().seek(position);
      int count = opened().read(target, offset, length);
      position += Math.max(0, count);
      return count;
    }
  }
}
