package io.rdmashuffle.spark.read;

import io.rdmashuffle.spark.fetch.RdmaBlock;
import java.io.InputStream;
import java.util.function.UnaryOperator;
import org.apache.spark.MapSizesByExecutorId;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.ShuffleBlockFetcherIterator;
import org.apache.spark.util.SystemClock;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;
import scala.collection.Iterator;

/** Spark's own fetcher and codecs, over our client. */
final class StockStreams implements RecordStreams {
  private final ReaderContext reading;
  private final Iterator<Tuple2<BlockId, InputStream>> streams;
  private @Nullable RdmaBlock current;

  StockStreams(ReaderContext reading, MapSizesByExecutorId sizes, boolean inBatches) {
    this.reading = reading;
    ReadSettings settings = reading.settings();
    streams =
        new ShuffleBlockFetcherIterator(
                reading.task(),
                reading.fetches().client(),
                reading.env().blockManager(),
                reading.env().mapOutputTracker(),
                sizes.iter(),
                this::decode,
                settings.maxBytesInFlight(),
                settings.maxRequestsInFlight(),
                settings.maxBlocksPerServer(),
                settings.maxBytesToMemory(),
                settings.maxRetriesForMemory(),
                settings.detectsDamage(),
                settings.checksEarly(),
                settings.hasChecksums(),
                settings.checksumAlgorithm(),
                reading.metrics(),
                inBatches,
                new SystemClock())
            .toCompletionIterator();
  }

  private InputStream decode(BlockId id, InputStream stored) {
    UnaryOperator<InputStream> decoder =
        bytes -> reading.env().serializerManager().wrapStream(id, bytes);
    current = reading.fetches().client().open(id);
    return current == null
        ? decoder.apply(stored)
        : RecoveringStream.open(current, stored, decoder);
  }

  @Override
  public @Nullable InputStream next() {
    if (streams.hasNext()) {
      return streams.next()._2();
    }
    // The last block leads to Spark's iterator, and a task may go through thousands of those.
    current = null;
    reading.fetches().close();
    return null;
  }

  @Override
  public void blame(Throwable failure) {
    if (current != null) {
      current.checkAfter(failure);
    }
  }
}
