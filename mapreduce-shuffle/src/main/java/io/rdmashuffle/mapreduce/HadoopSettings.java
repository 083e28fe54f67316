package io.rdmashuffle.mapreduce;

import io.rdmashuffle.mapreduce.compat.HadoopRelease;
import io.rdmashuffle.transport.api.Configuration;
import io.rdmashuffle.transport.api.Encryption;
import io.rdmashuffle.transport.api.Key;
import io.rdmashuffle.transport.api.RdmaPolicy;
import io.rdmashuffle.transport.api.Status;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.apache.hadoop.mapreduce.MRConfig;
import org.apache.hadoop.util.StringUtils.TraditionalBinaryPrefix;
import org.slf4j.Logger;

/** Our settings, read by Hadoop's rules. */
final class HadoopSettings {
  static final String PREFIX = "mapreduce.shuffle.rdma.";

  private static final Pattern HEX = Pattern.compile("\\s*0[xX]\\p{XDigit}{1,15}\\s*");

  private HadoopSettings() {}

  /** Hadoop's handler loads mapred-site.xml only as it starts, which is after we have. */
  static Optional<RdmaPolicy> readForNodeManager(
      org.apache.hadoop.conf.Configuration conf, Logger log) {
    return read(withSiteFile(conf), log);
  }

  /** Whether a NodeManager may use the plugin at all, if only for HTTP. */
  static boolean isOnForNodeManager(org.apache.hadoop.conf.Configuration conf) {
    return RdmaPolicy.of(parse(withSiteFile(conf))).isPresent()
        && HadoopRelease.objection().isEmpty();
  }

  private static org.apache.hadoop.conf.Configuration withSiteFile(
      org.apache.hadoop.conf.Configuration conf) {
    var files = new org.apache.hadoop.conf.Configuration(conf);
    files.addResource("mapred-site.xml");
    return files;
  }

  /** If so, {@link #read} would allow RDMA without requiring it, and have nothing to say. */
  static boolean areDefaults(org.apache.hadoop.conf.Configuration conf) {
    return conf.getPropsWithPrefix(PREFIX).isEmpty()
        && !usesHttps(conf)
        && HadoopRelease.objection().isEmpty();
  }

  private static boolean usesHttps(org.apache.hadoop.conf.Configuration conf) {
    return conf.getBoolean(MRConfig.SHUFFLE_SSL_ENABLED_KEY, MRConfig.SHUFFLE_SSL_ENABLED_DEFAULT);
  }

  private static Configuration parse(org.apache.hadoop.conf.Configuration conf) {
    Map<String, String> values = new HashMap<>(conf.getPropsWithPrefix(PREFIX));
    // Hadoop takes whole numbers in hex too.
    values.replaceAll(
        (key, text) ->
            HEX.matcher(text).matches() ? Long.toString(conf.getLong(PREFIX + key, 0)) : text);
    return new Configuration(
        PREFIX,
        values,
        TraditionalBinaryPrefix::string2long,
        // No key has that name, so Hadoop parses the text as its default.
        time ->
            Duration.ofNanos(
                conf.getTimeDuration(PREFIX, time, TimeUnit.SECONDS, TimeUnit.NANOSECONDS)));
  }

  /** Empty, with the reason logged, if the settings or this Hadoop rule out RDMA. */
  static Optional<RdmaPolicy> read(org.apache.hadoop.conf.Configuration conf, Logger log) {
    Configuration ours = parse(conf);
    RdmaPolicy policy = RdmaPolicy.of(ours).orElse(null);
    if (policy == null) {
      log.info("RDMA is off, using HTTP: {}mode is off.", PREFIX);
      return Optional.empty();
    }
    Optional<String> unsupported = HadoopRelease.objection();
    if (unsupported.isPresent()) {
      policy.enforce("MapReduce's shuffle", unsupported.get());
      log.warn("RDMA is off, using HTTP: {}", unsupported.get());
      return Optional.empty();
    }
    ours.warnings().forEach(log::warn);

    if (policy.settings().verifyFraction() > 0) {
      log.warn(
          "Ignoring {}: MapReduce checks every segment's checksum itself.",
          policy.settings().nameOf(Key.VERIFY_FRACTION));
    }
    Optional<Status.Down> objection =
        policy.objection("Hadoop", usesHttps(conf) ? Encryption.HTTPS : Encryption.NONE);
    if (objection.isPresent()) {
      policy.enforce("MapReduce's shuffle", objection.get());
      log.warn("RDMA is off, using HTTPS: {}", objection.get().explanation());
      return Optional.empty();
    }
    return Optional.of(policy);
  }
}
