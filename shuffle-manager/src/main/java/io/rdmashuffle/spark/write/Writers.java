package io.rdmashuffle.spark.write;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.spark.format.Compression;
import io.rdmashuffle.spark.report.Step;
import io.rdmashuffle.spark.report.StockReason;
import io.rdmashuffle.spark.report.TaskCounts;
import io.rdmashuffle.transport.api.Settings.Implementation;
import java.util.function.Function;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.internal.config.package$;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.shuffle.sort.io.LocalDiskShuffleDataIO;

/** Gives each map task our writer or Spark's, and counts which and why. One per executor. */
public final class Writers {
  private final SparkEnv env;
  private final WriteSettings settings;
  private final IndexShuffleBlockResolver files;
  private final Compression compression;
  private final StockReason standingReason;

  public Writers(SparkEnv env, IndexShuffleBlockResolver files, Compression compression) {
    this.env = env;
    settings = WriteSettings.of(env.conf());
    this.files = files;
    this.compression = compression;
    String store = env.conf().get(package$.MODULE$.SHUFFLE_IO_PLUGIN_CLASS());
    if (env.serializerManager().encryptionEnabled()) {
      standingReason = StockReason.ENCRYPTION;
    } else if (!store.equals(LocalDiskShuffleDataIO.class.getName())) {
      standingReason = StockReason.IO_PLUGIN;
    } else {
      standingReason = compression.encoders() == null ? StockReason.CODEC : StockReason.NONE;
    }
  }

  /** {@code stock} is the stock manager's {@code getWriter} for this task. */
  public <K, V> ShuffleWriter<K, V> open(
      BaseShuffleHandle<K, V, ?> handle,
      long mapId,
      TaskContext task,
      ShuffleWriteMetricsReporter metrics,
      Function<ShuffleHandle, ShuffleWriter<K, V>> stock,
      Implementation setting,
      TaskCounts counts) {
    StockReason reason =
        setting == Implementation.STOCK ? StockReason.SETTING : whyStock(handle.dependency());
    counts.countUse(Step.WRITE, reason);
    if (reason != StockReason.NONE) {
      return stock.apply(handle);
    }
    // Only this call records the files for deletion. With a plain handle, its writer holds nothing.
    var unused = stock.apply(new BaseShuffleHandle<>(handle.shuffleId(), handle.dependency()));
    return new OwnWriter<>(
        env, settings, files, requireNonNull(compression.encoders()), handle, mapId, task, metrics);
  }

  private StockReason whyStock(ShuffleDependency<?, ?, ?> dependency) {
    if (standingReason != StockReason.NONE) {
      return standingReason;
    }
    if (dependency.mapSideCombine()) {
      return StockReason.COMBINE;
    }
    return dependency.serializer().supportsRelocationOfSerializedObjects()
        ? StockReason.NONE
        : StockReason.SERIALIZER;
  }
}
