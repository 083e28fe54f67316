package io.rdmashuffle.spark.path;

import io.rdmashuffle.spark.compat.SessionSettings;
import io.rdmashuffle.spark.frame.Compression;
import io.rdmashuffle.transport.api.SparkShuffleSetup;
import io.rdmashuffle.transport.api.StockReason;
import org.apache.spark.SparkConf;
import org.apache.spark.internal.config.package$;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.util.Utils;

/** Picks each shuffle's path, once, so that its writers and readers agree on its bytes. */
public final class PathRule {
  private final StockReason standingReason;
  private final boolean sealsFrames;

  public PathRule(SparkConf conf, boolean sealsFrames) {
    this.sealsFrames = sealsFrames;
    standingReason = whyStock(conf);
  }

  static StockReason whyStock(SparkConf conf) {
    package$ keys = package$.MODULE$;
    return new SparkShuffleSetup(
            conf.get(keys.SHUFFLE_IO_PLUGIN_CLASS()),
            // Without its check of the serializer, whose classes may not be loadable yet.
            Utils.isPushBasedShuffleEnabled(conf, true, false),
            (Boolean) conf.get(keys.SHUFFLE_USE_OLD_FETCH_PROTOCOL()),
            (Boolean) conf.get(keys.SHUFFLE_DETECT_CORRUPT_MEMORY()),
            Compression.of(conf).isPresent())
        .whyStock();
  }

  /** With the mode off it is the stock handle, which an executor of any release can use. */
  public ShuffleHandle handleFor(BaseShuffleHandle<?, ?, ?> stock, SessionSettings session) {
    StockReason reason = session.wantsStock() ? StockReason.SETTING : standingReason;
    return session.isOff()
        ? stock
        : new PathHandle<>(stock, reason, sealsFrames && reason == StockReason.NONE);
  }
}
