package io.rdmashuffle.spark.read;

import com.sun.management.UnixOperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.channels.FileChannel;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.IntPredicate;
import org.apache.spark.network.util.JavaUtils;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * Keeps the files of this host's map outputs open from one reduce task to the next, since opening
 * them costs more than reading a small block. A task has those that it took to itself, since
 * interrupting it closes them. For any thread.
 */
final class OpenOutputs implements AutoCloseable {
  /** A map id is a task attempt's, so what it names is never rewritten. */
  record Name(String executorId, int shuffleId, long mapId) {}

  /** {@code removals} counts the shuffles that had been removed when it was taken. */
  record Output(Name name, IndexFile index, FileChannel data, long removals) {
    void close() {
      JavaUtils.closeQuietly(index);
      JavaUtils.closeQuietly(data);
    }
  }

  private static final int MAX_OUTPUTS = 1024;

  private final IndexShuffleBlockResolver files;
  private final Map<Name, Output> idle = new LinkedHashMap<>();
  private long capacity;
  private long removals;

  OpenOutputs(IndexShuffleBlockResolver files) {
    this.files = files;
    // An eighth of the process's descriptors.
    capacity =
        ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean system
            ? Math.min(MAX_OUTPUTS, system.getMaxFileDescriptorCount() / 16)
            : 0;
  }

  /** {@code folders} are the executor's, unless it is this one. */
  Output take(MapBlock block, Option<String[]> folders) throws IOException {
    Name name = new Name(block.server().executorId(), block.shuffleId(), block.mapId());
    long removalsNow;
    synchronized (this) {
      removalsNow = removals;
      Output kept = idle.remove(name);
      if (kept != null) {
        return new Output(name, kept.index, kept.data, removalsNow);
      }
    }
    FileChannel index =
        FileChannel.open(files.getIndexFile(name.shuffleId, name.mapId, folders).toPath());
    try {
      FileChannel data =
          FileChannel.open(files.getDataFile(name.shuffleId, name.mapId, folders).toPath());
      return new Output(name, new IndexFile(index), data, removalsNow);
    } catch (IOException | RuntimeException e) {
      index.close();
      throw e;
    }
  }

  void giveBack(Output output) {
    Output unwanted = keep(output);
    if (unwanted != null) {
      unwanted.close();
    }
  }

  private synchronized @Nullable Output keep(Output output) {
    // If its shuffle has just been removed, keeping it would keep its disk space.
    if (output.removals != removals || !output.data.isOpen() || capacity == 0) {
      return output;
    }
    if (idle.size() < capacity || idle.containsKey(output.name)) {
      return idle.put(output.name, output);
    }
    Name oldest = idle.keySet().iterator().next();
    // Every task goes through a shuffle's outputs in turn, so one must not displace another.
    if (oldest.shuffleId == output.name.shuffleId) {
      return output;
    }
    idle.put(output.name, output);
    return idle.remove(oldest);
  }

  void forget(int shuffleId) {
    closeWhere(id -> id == shuffleId);
  }

  private synchronized void closeWhere(IntPredicate isRemoved) {
    removals++;
    for (Iterator<Output> each = idle.values().iterator(); each.hasNext(); ) {
      Output output = each.next();
      if (isRemoved.test(output.name.shuffleId)) {
        each.remove();
        output.close();
      }
    }
  }

  @Override
  public synchronized void close() {
    capacity = 0;
    closeWhere(id -> true);
  }
}
