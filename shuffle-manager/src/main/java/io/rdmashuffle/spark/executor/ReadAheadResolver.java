package io.rdmashuffle.spark.executor;

import io.rdmashuffle.transport.files.ReadAhead;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.client.StreamCallbackWithID;
import org.apache.spark.serializer.SerializerManager;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManager;
import scala.Option;

/** Spark's resolver, reading ahead for Spark's TCP server and for its reader's local blocks. */
public final class ReadAheadResolver extends IndexShuffleBlockResolver {
  private final IndexShuffleBlockResolver stock;

  public ReadAheadResolver(SparkConf conf, IndexShuffleBlockResolver stock) {
    super(conf, (BlockManager) null);
    this.stock = stock;
  }

  @Override
  public ManagedBuffer getBlockData(BlockId id, Option<String[]> folders) {
    ManagedBuffer block = stock.getBlockData(id, folders);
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

  /** Only the stock manager's own resolver records a migrated block's files for deletion. */
  @Override
  public StreamCallbackWithID putShuffleBlockAsStream(BlockId id, SerializerManager serializers) {
    return stock.putShuffleBlockAsStream(id, serializers);
  }
}
