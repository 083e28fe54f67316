package org.apache.spark.shuffle.rdma;

import io.rdmashuffle.transport.api.Configuration;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Key;
import io.rdmashuffle.transport.api.Settings;
import io.rdmashuffle.transport.api.Status;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkConf;
import org.apache.spark.network.util.JavaUtils;
import scala.Tuple2;

/** Our settings, and what follows for us from Spark's own. */
record SparkSettings(SparkConf conf, boolean required, Settings transport) {
  static final String PREFIX = "spark.shuffle.rdma.";

  static Configuration configurationOf(SparkConf conf) {
    Map<String, String> values = new HashMap<>();
    for (Tuple2<String, String> entry : conf.getAll()) {
      values.put(entry._1(), entry._2());
    }
    return configurationOf(values);
  }

  static Configuration configurationOf(Map<String, String> all) {
    Map<String, String> values = new HashMap<>();
    all.forEach(
        (key, value) -> {
          if (key.startsWith(PREFIX)) {
            values.put(key.substring(PREFIX.length()), value);
          }
        });
    return new Configuration(
        PREFIX, values, JavaUtils::byteStringAsBytes, SparkSettings::parseTime);
  }

  /** A bare number is seconds, as in Spark's network timeouts. */
  private static Duration parseTime(String text) {
    TimeUnit unit = text.matches("\\d+") ? TimeUnit.SECONDS : TimeUnit.MICROSECONDS;
    return Duration.of(JavaUtils.timeStringAs(text, unit), unit.toChronoUnit());
  }

  /** Why this application must not use RDMA whatever the hardware, if there is a reason. */
  Optional<Status.Down> objection(boolean wireIsEncrypted) {

    boolean filesAreEncrypted = conf.getBoolean("spark.io.encryption.enabled", false);
    if (wireIsEncrypted && !transport.encryptionPolicy().allowsRdma(filesAreEncrypted)) {
      return Optional.of(
          new Status.Down(
              FallbackReason.ENCRYPTION,
              "Spark encrypts its connections, and RDMA would bypass that. Set spark.io.encryption.enabled=true and %s=encryptedFiles."
                  .formatted(transport.nameOf(Key.ENCRYPTION_POLICY))));
    }
    if (conf.getBoolean("spark.shuffle.useOldFetchProtocol", false)) {
      return Optional.of(
          new Status.Down(
              FallbackReason.OLD_FETCH_PROTOCOL,
              "spark.shuffle.useOldFetchProtocol lets a retried task replace a map output. Unset"
                  + " it."));
    }
    return Optional.empty();
  }

  /** In a container pinned pages count against the limit, and being killed has no fallback. */
  long memoryAllowanceBytes() {
    long executorMib = JavaUtils.byteStringAsMb(conf.get("spark.executor.memory", "1g"));
    if (!isInContainer()) {
      return (executorMib << 20) / 2;
    }
    long derivedMib =
        Math.max(
            JavaUtils.byteStringAsMb(conf.get("spark.executor.minMemoryOverhead", "384m")),
            (long) (executorMib * conf.getDouble("spark.executor.memoryOverheadFactor", 0.1)));
    return (JavaUtils.byteStringAsMb(conf.get("spark.executor.memoryOverhead", derivedMib + "m"))
            << 20)
        / 4;
  }

  int taskSlots() {
    return conf.getInt(
        "spark.executor.cores", isInContainer() ? 1 : Runtime.getRuntime().availableProcessors());
  }

  private boolean isInContainer() {
    return conf.get("spark.master", "").matches("yarn|k8s://.*");
  }
}
