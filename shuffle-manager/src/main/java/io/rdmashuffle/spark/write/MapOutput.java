package io.rdmashuffle.spark.write;

import io.rdmashuffle.spark.format.Encoder;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.zip.Checksum;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;

/** What a map task has written so far, in memory and in spills. For the thread that made it. */
final class MapOutput implements AutoCloseable {
  /** The stored length of each partition, and its checksum unless they are off. */
  record Index(long[] lengths, long[] checksums) {}

  private final SparkEnv env;
  private final TaskContext task;
  private final Function<OutputStream, Encoder> encoders;
  private final Pages pages;
  private final PartitionBuffers buffers;
  private @Nullable SpillFile spills;
  private @Nullable Throwable failedSpill;

  MapOutput(
      SparkEnv env,
      TaskContext task,
      int partitionCount,
      Pages.Allowance allowance,
      Function<OutputStream, Encoder> encoders) {
    this.env = env;
    this.task = task;
    this.encoders = encoders;
    pages = new Pages(task, env.memoryManager(), allowance, this::spill);
    buffers = new PartitionBuffers(partitionCount, pages);
  }

  PartitionBuffers buffers() {
    return buffers;
  }

  void spill() throws IOException {
    checkWhole();
    try {
      if (spills == null) {
        spills = new SpillFile(env.blockManager().diskBlockManager().createTempShuffleBlock()._2());
      }
      task.taskMetrics().incDiskBytesSpilled(spills.addRun(buffers, encoders));
    } catch (IOException | RuntimeException | Error e) {
      failedSpill = e;
      throw e;
    }
    task.taskMetrics().incMemoryBytesSpilled(pages.heldBytes());
    buffers.clear();
  }

  /** An operator that asked us to spill may swallow the failure, and go on. */
  private void checkWhole() throws IOException {
    if (failedSpill != null) {
      throw new IOException("can't spill map output: " + failedSpill.getMessage(), failedSpill);
    }
  }

  /** Writes Spark's data file. */
  Index writeTo(File file, @Nullable Checksum checksum, boolean sync, LongConsumer nanosWriting)
      throws IOException {
    checkWhole();
    long[] lengths = new long[buffers.partitionCount()];
    long[] checksums = new long[checksum == null ? 0 : lengths.length];
    try (FileSink sink = new FileSink(file, checksum, nanosWriting);
        Encoder encoder = encoders.apply(sink)) {
      for (int partition = 0; partition < lengths.length; partition++) {
        long start = sink.position();
        if (spills != null) {
          spills.copy(partition, sink);
        }
        buffers.encode(partition, encoder);
        lengths[partition] = sink.position() - start;
        if (checksum != null) {
          checksums[partition] = checksum.getValue();
          checksum.reset();
        }
      }
      sink.finish(sync);
    }
    return new Index(lengths, checksums);
  }

  @Override
  public void close() throws IOException {
    task.taskMetrics().incPeakExecutionMemory(pages.peakBytes());
    buffers.clear();
    if (spills != null) {
      spills.close();
    }
  }
}
