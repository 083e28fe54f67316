package io.rdmashuffle.spark.compat;

import io.rdmashuffle.transport.api.Configuration;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Host;
import io.rdmashuffle.transport.api.RdmaPolicy;
import io.rdmashuffle.transport.api.SparkManagers;
import io.rdmashuffle.transport.api.Status;
import java.net.InetAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext$;
import org.apache.spark.internal.config.package$;
import org.apache.spark.network.util.JavaUtils;
import org.apache.spark.network.util.MapConfigProvider;
import org.apache.spark.network.util.TransportConf;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;
import scala.Tuple2;

/** Our settings, and what follows for us from Spark's own, each read as Spark reads it. */
public record SparkSettings(SparkConf conf, RdmaPolicy policy) {
  public static final String PREFIX = SparkManagers.OUR_PREFIX;

  private static final long DEFAULT_MIN_OVERHEAD_MIB = 384;
  private static final Logger LOG = LoggerFactory.getLogger(SparkSettings.class);

  /** Empty, and logged, if the mode is off or this Spark is not supported. */
  public static Optional<SparkSettings> read(SparkConf conf) {
    Optional<RdmaPolicy> policy = RdmaPolicy.of(configurationOf(conf));
    if (policy.isEmpty()) {
      LOG.info("RDMA is off, using TCP: {}mode is off.", PREFIX);
    }
    Optional<String> unsupported = SparkRelease.objection();
    if (policy.isPresent() && unsupported.isPresent()) {
      policy.get().enforce("this application", unsupported.get());
      LOG.warn("RDMA is off, using Spark's own shuffle: {}", unsupported.get());
      return Optional.empty();
    }
    return policy.map(found -> new SparkSettings(conf, found));
  }

  public static Configuration configurationOf(SparkConf conf) {
    Map<String, String> values = new HashMap<>();
    for (Tuple2<String, String> entry : conf.getAllWithPrefix(PREFIX)) {
      values.put(entry._1(), conf.getWithSubstitution(PREFIX + entry._1()).get());
    }
    return configurationOf(values);
  }

  /** The keys are without their prefix. */
  public static Configuration configurationOf(Map<String, String> values) {
    return new Configuration(
        PREFIX, values, JavaUtils::byteStringAsBytes, SparkSettings::parseTime);
  }

  /** A bare number is seconds, as in Spark's network timeouts. */
  private static Duration parseTime(String text) {
    TimeUnit unit = text.matches("\\d+") ? TimeUnit.SECONDS : TimeUnit.MICROSECONDS;
    return Duration.of(JavaUtils.timeStringAs(text, unit), unit.toChronoUnit());
  }

  /** No constant, since a NodeManager uses this class too, and must not set up all of Spark. */
  private static package$ keys() {
    return package$.MODULE$;
  }

  /** Why this application must not use RDMA, whatever its hardware and its encryption. */
  public Optional<Status.Down> objection() {
    return (Boolean) conf.get(keys().SHUFFLE_USE_OLD_FETCH_PROTOCOL())
        ? Optional.of(
            new Status.Down(
                FallbackReason.OLD_FETCH_PROTOCOL,
                "spark.shuffle.useOldFetchProtocol lets a retried task replace a map output. Unset"
                    + " it."))
        : Optional.empty();
  }

  /** What Spark's own client for shuffle blocks would read. */
  public TransportConf transportConf() {
    return new TransportConf("shuffle", new MapConfigProvider(mapOf(conf)));
  }

  /** Every setting, as it was written. */
  public static Map<String, String> mapOf(SparkConf conf) {
    Map<String, String> values = new HashMap<>();
    for (Tuple2<String, String> entry : conf.getAll()) {
      values.put(entry._1(), entry._2());
    }
    return values;
  }

  /** Whether executors get containers, from YARN or Kubernetes. */
  public static boolean hasContainers(SparkConf conf) {
    return conf.get("spark.master", "").matches("yarn|k8s://.*");
  }

  /** An executor at that address, and the memory that it can spare. */
  public Host host(InetAddress address) {
    int cores = (Integer) conf.get(keys().EXECUTOR_CORES());
    if (!hasContainers(conf)) {
      // Here Spark takes a bare number as bytes, and gives an executor every core by default.
      return new Host(
          address,
          ((long) SparkContext$.MODULE$.executorMemoryInMb(conf) << 20) / 2,
          conf.contains(keys().EXECUTOR_CORES())
              ? cores
              : Runtime.getRuntime().availableProcessors());
    }
    long usualMib =
        Math.max(
            minOverheadMib(),
            (long)
                ((Long) conf.get(keys().EXECUTOR_MEMORY())
                    * (Double) conf.get(keys().EXECUTOR_MEMORY_OVERHEAD_FACTOR())));
    Option<Object> given = conf.get(keys().EXECUTOR_MEMORY_OVERHEAD());
    long overheadBytes = (given.isDefined() ? (Long) given.get() : usualMib) << 20;
    return new Host(address, overheadBytes / 4, cores)
        .in(
            new Host.Container(
                Math.max(overheadBytes / 4, overheadBytes - jvmNeedBytes()),
                keys().EXECUTOR_MEMORY_OVERHEAD().key()));
  }

  private long minOverheadMib() {
    return SparkRelease.is3()
        ? DEFAULT_MIN_OVERHEAD_MIB
        : (Long) conf.get(keys().EXECUTOR_MIN_MEMORY_OVERHEAD());
  }

  /** Three quarters of Spark's default overhead, of which we take the fourth. */
  private long jvmNeedBytes() {
    long defaultMib =
        Math.max(DEFAULT_MIN_OVERHEAD_MIB, (Long) conf.get(keys().EXECUTOR_MEMORY()) / 10);
    return (defaultMib << 20) / 4 * 3;
  }
}
