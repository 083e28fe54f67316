package io.rdmashuffle.spark.write;

import java.io.IOException;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.shuffle.ShuffleWriter;
import scala.Option;
import scala.Product2;
import scala.collection.Iterator;

/** Any writer, telling us when its output is committed. */
public final class ExposingWriter<K, V> extends ShuffleWriter<K, V> {
  private final ShuffleWriter<K, V> writer;
  private final Runnable onCommit;

  public ExposingWriter(ShuffleWriter<K, V> writer, Runnable onCommit) {
    this.writer = writer;
    this.onCommit = onCommit;
  }

  @Override
  public void write(Iterator<Product2<K, V>> records) throws IOException {
    writer.write(records);
  }

  @Override
  public Option<MapStatus> stop(boolean success) {
    Option<MapStatus> status = writer.stop(success);
    if (status.isDefined()) {
      onCommit.run();
    }
    return status;
  }

  @Override
  public long[] getPartitionLengths() {
    return writer.getPartitionLengths();
  }
}
