package io.rdmashuffle.spark.compat;

import io.rdmashuffle.transport.files.ReadAhead;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.storage.BlockId;
import org.objenesis.ObjenesisHelper;
import scala.Option;

/** Spark's resolver, reading ahead for Spark's TCP server and for its reader's local blocks. */
public final class ReadAheadResolver extends IndexShuffleBlockResolver {
  /** Never runs: no constructor of Spark's is in all of its releases. */
  @SuppressWarnings("UnusedMethod")
  private ReadAheadResolver(SparkConf conf) {
    super(conf);
  }

  /** It shares the stock one's record of files to delete, to which migration adds. */
  public static ReadAheadResolver copyOf(IndexShuffleBlockResolver stock) {
    ReadAheadResolver copy = ObjenesisHelper.newInstance(ReadAheadResolver.class);
    // Scala sets a lazy field and its flag under this lock.
    synchronized (stock) {
      for (Field field : IndexShuffleBlockResolver.class.getDeclaredFields()) {
        if (!Modifier.isStatic(field.getModifiers())) {
          try {
            field.setAccessible(true);
            field.set(copy, field.get(stock));
          } catch (IllegalAccessException e) {
            throw new IllegalStateException("can't copy Spark's block resolver", e);
          }
        }
      }
    }
    return copy;
  }

  @Override
  public ManagedBuffer getBlockData(BlockId id, Option<String[]> folders) {
    return readAhead(super.getBlockData(id, folders));
  }

  /** Returns the block, which Spark is about to send or, in a task, to read. */
  public static ManagedBuffer readAhead(ManagedBuffer block) {
    if (block instanceof FileSegmentManagedBuffer part) {
      String path = part.getFile().getPath();
      if (TaskContext.get() == null) {
        ReadAhead.beforeSending(path, part.getOffset(), part.getLength());
      } else {
        ReadAhead.beforeReading(path, part.getOffset(), part.getLength());
      }
    }
    return block;
  }
}
