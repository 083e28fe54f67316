package io.rdmashuffle.spark.read;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.util.NoSuchElementException;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.serializer.SerializerInstance;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;

/** The records of all blocks, as the shuffle's serializer reads them, counted. */
final class DeserializedRecords extends AbstractIterator<Tuple2<Object, Object>> {
  private final ReaderContext reading;
  private final SerializerInstance serializer;
  private final RecordStreams streams;
  private @Nullable Iterator<Tuple2<Object, Object>> current;
  private @Nullable InputStream unread;
  private boolean finished;

  DeserializedRecords(ReaderContext reading, Serializer serializer, RecordStreams streams) {
    this.reading = reading;
    this.serializer = serializer.newInstance();
    this.streams = streams;
  }

  @Override
  public boolean hasNext() {
    reading.task().killTaskIfInterrupted();
    while (!finished && !blockHasNext()) {
      current = null;
      try {
        unread = streams.next();
      } catch (IOException e) {
        Platform.throwException(e);
      }
      if (unread == null) {
        finished = true;
        reading.task().taskMetrics().mergeShuffleReadMetrics();
      }
    }
    return !finished;
  }

  private boolean blockHasNext() {
    try {
      if (unread != null) {
        current = serializer.deserializeStream(unread).asKeyValueIterator();
        unread = null;
      }
      return current != null && current.hasNext();
    } catch (Exception e) {
      streams.blame(e);
      throw e;
    }
  }

  @Override
  public Tuple2<Object, Object> next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    reading.metrics().incRecordsRead(1);
    try {
      return requireNonNull(current).next();
    } catch (Exception e) {
      streams.blame(e);
      throw e;
    }
  }
}
