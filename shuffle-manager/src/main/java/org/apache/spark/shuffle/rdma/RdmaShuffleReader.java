package org.apache.spark.shuffle.rdma;

import static java.util.Objects.requireNonNull;

import java.io.InputStream;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.util.ArrayList;
import java.util.List;
import java.util.NoSuchElementException;
import org.apache.spark.Aggregator;
import org.apache.spark.InterruptibleIterator;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.internal.config.ConfigEntry;
import org.apache.spark.internal.config.package$;
import org.apache.spark.io.CompressionCodec$;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.serializer.SerializerInstance;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.ShuffleBlockFetcherIterator;
import org.apache.spark.util.SystemClock;
import org.apache.spark.util.collection.ExternalSorter;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.Product2;
import scala.Tuple2;
import scala.Tuple3;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;
import scala.collection.Seq;

/**
 * Runs Spark's fetcher over our client. The stock reader has no way to take another client, so the
 * steps after the fetch are here too, and tests compare their results with stock Spark's.
 */
final class RdmaShuffleReader<K, C> implements ShuffleReader<K, C> {
  private static final package$ SPARK_KEYS = package$.MODULE$;

  private final SparkEnv env = SparkEnv.get();
  private final ShuffleDependency<K, Object, C> dependency;
  private final Iterator<Tuple2<BlockManagerId, Seq<Tuple3<BlockId, Object, Object>>>> blocks;
  private final boolean wantsBatches;
  private final BlockStoreClient client;
  private final TaskContext context;
  private final ShuffleReadMetricsReporter metrics;

  RdmaShuffleReader(
      ShuffleDependency<K, Object, C> dependency,
      Iterator<Tuple2<BlockManagerId, Seq<Tuple3<BlockId, Object, Object>>>> blocks,
      boolean wantsBatches,
      BlockStoreClient client,
      TaskContext context,
      ShuffleReadMetricsReporter metrics) {
    this.dependency = dependency;
    this.blocks = blocks;
    this.wantsBatches = wantsBatches;
    this.client = client;
    this.context = context;
    this.metrics = metrics;
  }

  @Override
  public Iterator<Product2<K, C>> read() {
    Iterator<?> fetched = new InterruptibleIterator<>(context, new Records(fetch()));
    if (dependency.keyOrdering().isDefined()) {
      return new InterruptibleIterator<>(
          context, newSorter().insertAllAndUpdateMetrics(typed(fetched)));
    }
    if (dependency.aggregator().isEmpty()) {
      return typed(fetched);
    }
    Aggregator<K, Object, C> aggregator = dependency.aggregator().get();
    return new InterruptibleIterator<>(
        context,
        typed(
            dependency.mapSideCombine()
                ? aggregator.combineCombinersByKey(typed(fetched), context)
                : aggregator.combineValuesByKey(typed(fetched), context)));
  }

  private Iterator<Tuple2<BlockId, InputStream>> fetch() {
    return new ShuffleBlockFetcherIterator(
            context,
            client,
            env.blockManager(),
            env.mapOutputTracker(),
            blocks,
            env.serializerManager()::wrapStream,
            (Long) get(SPARK_KEYS.REDUCER_MAX_SIZE_IN_FLIGHT()) << 20,
            (Integer) get(SPARK_KEYS.REDUCER_MAX_REQS_IN_FLIGHT()),
            (Integer) get(SPARK_KEYS.REDUCER_MAX_BLOCKS_IN_FLIGHT_PER_ADDRESS()),
            (Long) get(SPARK_KEYS.MAX_REMOTE_BLOCK_SIZE_FETCH_TO_MEM()),
            (Integer) get(SPARK_KEYS.SHUFFLE_MAX_ATTEMPTS_ON_NETTY_OOM()),
            isOn(SPARK_KEYS.SHUFFLE_DETECT_CORRUPT()),
            isOn(SPARK_KEYS.SHUFFLE_DETECT_CORRUPT_MEMORY()),
            isOn(SPARK_KEYS.SHUFFLE_CHECKSUM_ENABLED()),
            get(SPARK_KEYS.SHUFFLE_CHECKSUM_ALGORITHM()),
            metrics,
            wantsBatches && blocksConcatenate(),
            new SystemClock())
        .toCompletionIterator();
  }

  /** Whether neighbouring partitions, read as one block, still decode. */
  private boolean blocksConcatenate() {
    CompressionCodec$ codecs = CompressionCodec$.MODULE$;
    return dependency.serializer().supportsRelocationOfSerializedObjects()
        && !isOn(SPARK_KEYS.IO_ENCRYPTION_ENABLED())
        && !isOn(SPARK_KEYS.SHUFFLE_USE_OLD_FETCH_PROTOCOL())
        && (!isOn(SPARK_KEYS.SHUFFLE_COMPRESS())
            || codecs.supportsConcatenationOfSerializedStreams(codecs.createCodec(env.conf())));
  }

  /**
   * By reflection, because Spark 4.1 gave the constructor a sixth argument: an array of checksums.
   */
  @SuppressWarnings("unchecked")
  private ExternalSorter<K, Object, C> newSorter() {
    Option<?> aggregator =
        dependency
            .aggregator()
            .map(
                user ->
                    dependency.mapSideCombine()
                        ? new Aggregator<K, C, C>(
                            combined -> combined, user.mergeCombiners(), user.mergeCombiners())
                        : user);
    Constructor<?> constructor = ExternalSorter.class.getConstructors()[0];
    List<Object> arguments =
        new ArrayList<>(
            List.of(
                context,
                aggregator,
                Option.empty(),
                dependency.keyOrdering(),
                dependency.serializer()));
    if (constructor.getParameterCount() > arguments.size()) {
      arguments.add(
          Array.newInstance(
              constructor.getParameterTypes()[arguments.size()].getComponentType(), 0));
    }
    try {
      return (ExternalSorter<K, Object, C>) constructor.newInstance(arguments.toArray());
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("can't make this Spark's ExternalSorter", e);
    }
  }

  private <T> T get(ConfigEntry<T> key) {
    return env.conf().get(key);
  }

  private boolean isOn(ConfigEntry<Object> key) {
    return (Boolean) get(key);
  }

  /** What the records hold depends on the dependency, which the compiler can't know. */
  @SuppressWarnings("unchecked")
  private static <T> Iterator<T> typed(Iterator<?> records) {
    return (Iterator<T>) records;
  }

  /** The records of all blocks, counted. */
  private final class Records extends AbstractIterator<Tuple2<Object, Object>> {
    private final SerializerInstance serializer = dependency.serializer().newInstance();
    private final Iterator<Tuple2<BlockId, InputStream>> streams;
    private @Nullable Iterator<Tuple2<Object, Object>> current;
    private boolean finished;

    Records(Iterator<Tuple2<BlockId, InputStream>> streams) {
      this.streams = streams;
    }

    @Override
    public boolean hasNext() {
      while (!finished && (current == null || !current.hasNext())) {
        if (streams.hasNext()) {
          current = serializer.deserializeStream(streams.next()._2()).asKeyValueIterator();
        } else {
          finished = true;
          current = null;
          context.taskMetrics().mergeShuffleReadMetrics();
        }
      }
      return !finished;
    }

    @Override
    public Tuple2<Object, Object> next() {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      metrics.incRecordsRead(1);
      return requireNonNull(current).next();
    }
  }
}
