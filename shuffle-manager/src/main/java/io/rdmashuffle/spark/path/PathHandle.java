package io.rdmashuffle.spark.path;

import io.rdmashuffle.spark.messages.Envelope;
import io.rdmashuffle.transport.api.StockReason;
import io.rdmashuffle.transport.api.Version;
import org.apache.spark.shuffle.BaseShuffleHandle;

/**
 * A shuffle for which the plugin is on. An executor of any later release must be able to
 * deserialize it, to find that its release is another: keep its name and its fields. It travels in
 * a broadcast, which can reach a disk, so it must never hold a key.
 */
public final class PathHandle<K, V, C> extends BaseShuffleHandle<K, V, C> {
  private static final long serialVersionUID = 1;

  private final BaseShuffleHandle<K, V, C> stock;
  private final String release;
  private final String reason;
  private final boolean isSealed;

  PathHandle(BaseShuffleHandle<K, V, C> stock, StockReason reason, boolean isSealed) {
    super(stock.shuffleId(), stock.dependency());
    this.stock = stock;
    release = Version.NUMBER;
    this.reason = reason.name();
    this.isSealed = isSealed;
  }

  /** What the stock manager made of the shuffle. */
  public BaseShuffleHandle<K, V, C> stock() {
    return stock;
  }

  /** Whether it takes our path, and its frames are ciphertext. */
  public boolean isSealed() {
    return isSealed;
  }

  /** Why it takes Spark's path, if it does. Throws if the driver's release is not this one. */
  public StockReason reason() {
    if (!release.equals(Version.NUMBER)) {
      throw new IllegalStateException(Envelope.mismatch(release, Version.NUMBER));
    }
    return StockReason.valueOf(reason);
  }
}
