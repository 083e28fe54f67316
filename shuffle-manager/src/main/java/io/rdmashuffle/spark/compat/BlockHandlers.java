package io.rdmashuffle.spark.compat;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Field;
import java.util.Map;
import org.apache.spark.network.shuffle.ExternalBlockHandler;
import org.apache.spark.network.shuffle.ExternalShuffleBlockResolver;
import org.apache.spark.network.shuffle.MergedShuffleFileManager;
import org.apache.spark.network.util.TransportConf;
import org.jspecify.annotations.Nullable;

/** The handler of this Spark's shuffle service. */
public final class BlockHandlers {
  private static final Field EXECUTORS =
      Members.field(ExternalShuffleBlockResolver.class, "executors");

  private BlockHandlers() {}

  /** Where the service keeps its state unless a setting says otherwise. */
  public static String defaultDatabase() {
    return SparkRelease.is3() ? "LEVELDB" : "ROCKSDB";
  }

  /**
   * An executor may register only its own application's folders, among {@code localDirs}. The first
   * releases of Spark 3.5, 4.0 and 4.1 have no such check.
   */
  public static ExternalBlockHandler create(
      TransportConf conf, @Nullable File executors, @Nullable File mergeState, String[] localDirs)
      throws IOException, ReflectiveOperationException {
    MergedShuffleFileManager merger =
        Class.forName(conf.mergedShuffleFileManagerImpl())
            .asSubclass(MergedShuffleFileManager.class)
            .getConstructor(TransportConf.class, File.class)
            .newInstance(conf, mergeState);
    try {
      return new ExternalBlockHandler(conf, executors, merger, localDirs, true);
    } catch (NoSuchMethodError e) {
      return new ExternalBlockHandler(conf, executors, merger);
    }
  }

  /** The live map of registered executors, which alone has their number of subfolders. */
  public static Map<?, ?> executorsOf(ExternalShuffleBlockResolver resolver) {
    return (Map<?, ?>) Members.read(EXECUTORS, resolver);
  }
}
