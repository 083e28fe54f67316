package io.rdmashuffle.doctor;

import io.rdmashuffle.transport.api.Configuration;
import io.rdmashuffle.transport.api.Encryption;
import io.rdmashuffle.transport.api.Key;
import io.rdmashuffle.transport.api.RdmaPolicy;
import io.rdmashuffle.transport.api.Settings;
import io.rdmashuffle.transport.api.SparkManagers;
import io.rdmashuffle.transport.verbs.NativeAccess;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Finds what in a conf file would stop an application, be ignored, or rule out RDMA. */
final class ConfChecks {
  private static final String PREFIX = SparkManagers.OUR_PREFIX;
  private static final String PLUGINS = "spark.plugins";
  private static final String PLUGIN = "org.apache.spark.shuffle.rdma.RdmaPlugin";
  private static final String DEFAULT_OPTIONS = "spark.executor.defaultJavaOptions";
  private static final String FILE_ENCRYPTION = "spark.io.encryption.enabled";
  private static final String AUTHENTICATE = "spark.authenticate";
  private static final String POLICY = PREFIX + Key.ENCRYPTION_POLICY.suffix();

  static final Settings DEFAULTS = configurationOf(Map.of()).settings();

  private final SparkProperties properties;
  private final int javaVersion;
  private final List<Finding> findings;
  private final Set<String> keysWarnedOf = new HashSet<>();

  ConfChecks(SparkProperties properties, int javaVersion, List<Finding> findings) {
    this.javaVersion = javaVersion;
    this.properties = properties;
    this.findings = findings;
  }

  /** Adds to the findings. Throws IllegalArgumentException where an application would. */
  Settings run() {
    checkKeyNames();
    checkManager();
    checkPaths();
    if (configurationOf(List.of(PREFIX + Key.MODE.suffix())).mode() == Settings.Mode.OFF) {
      warn(PREFIX + "mode is off", "Set it to auto.");
      return DEFAULTS;
    }
    List<String> ownKeys =
        properties.written().keySet().stream().filter(key -> key.startsWith(PREFIX)).toList();
    Configuration configuration = configurationOf(ownKeys);
    configuration
        .warnings()
        .forEach(warning -> findings.add(Finding.warning("conf", warning, Map.of())));
    Settings settings = configuration.settings();
    checkEncryption(new RdmaPolicy(settings, false));
    if (isOn("spark.shuffle.useOldFetchProtocol")) {
      fail("spark.shuffle.useOldFetchProtocol rules out RDMA", "Unset it.");
    }
    if (javaVersion == 17) {
      checkJavaOptions();
    }
    if (findings.isEmpty()) {
      findings.add(
          Finding.ok(
              "conf",
              "the manager or the plugin is set, and "
                  + ownKeys.size()
                  + " of its keys, all valid"));
    }
    return settings;
  }

  private void checkKeyNames() {
    for (String key : properties.written().keySet()) {
      if (!key.startsWith("spark.")) {
        warn(
            "Spark ignores the key '%s', which does not start with spark."
                .formatted(key.replaceAll("[^ -~]", "?")),
            "Correct the line. If it looks right, save the file as UTF-8 without a byte-order"
                + " mark.");
      }
    }
  }

  private void checkManager() {
    String manager = valueOf(SparkManagers.KEY).orElse("unset");
    if (manager.equals(SparkManagers.OURS) || !isKnown(SparkManagers.KEY)) {
      return;
    }
    boolean hasPlugin =
        Stream.of(valueOf(PLUGINS).orElse("").split(","))
            .map(String::trim)
            .anyMatch(PLUGIN::equals);
    if (SparkManagers.keepsNoLocalFiles(manager)) {
      fail(
          manager + " keeps shuffle data on its own servers",
          "To use RDMA, set " + SparkManagers.KEY + " to " + SparkManagers.OURS + ".");
    } else if (!hasPlugin && isKnown(PLUGINS)) {
      fail(
          SparkManagers.KEY + " is " + manager,
          "Set it to "
              + SparkManagers.OURS
              + ". To keep that manager, add "
              + PLUGIN
              + " to "
              + PLUGINS
              + ".");
    }
  }

  private void checkPaths() {
    for (String jar : JarChecks.missingIn(valueOf("spark.jars").orElse(""))) {
      fail(
          "spark.jars names " + jar + ", which does not exist on this host",
          "Correct the path: a job that needs that jar would fail.");
    }
    if (properties.written().getOrDefault("spark.local.dir", "").matches("(?s).*(,\\s|\\s,).*")) {
      warn(
          "spark.local.dir has a space beside a comma, which Spark takes as part of a folder's"
              + " name",
          "Remove the space.");
    }
  }

  /** Only a warning, since executors may run another Java, or get their options elsewhere. */
  private void checkJavaOptions() {
    String options =
        valueOf(DEFAULT_OPTIONS).orElse("")
            + " "
            + valueOf("spark.executor.extraJavaOptions").orElse("");
    if (!options.matches("(?s).*--add-modules[= ]\\S*(ALL-SYSTEM|jdk.incubator.foreign).*")
        || !options.matches("(?s).*--enable-native-access[= ]\\S*ALL-UNNAMED.*")) {
      warn(
          "executors on Java 17, which this is, would use TCP",
          "Add " + NativeAccess.JAVA_17_OPTIONS + " to " + DEFAULT_OPTIONS + ".");
    }
  }

  private void checkEncryption(RdmaPolicy policy) {
    List<String> needSecret =
        Stream.of("spark.network.crypto.enabled", "spark.authenticate.enableSaslEncryption")
            .filter(this::isOn)
            .toList();
    boolean usesTls = isOn("spark.ssl.rpc.enabled");
    if (!usesTls && needSecret.isEmpty()) {
      return;
    }
    if (!usesTls && !isOn(AUTHENTICATE) && isKnown(AUTHENTICATE)) {
      warn(
          "%s encrypts nothing without %s, so rows and keys would cross the network in clear"
              .formatted(needSecret.get(0), AUTHENTICATE),
          "Set " + AUTHENTICATE + "=true.");
    }
    String manager =
        isKnown(SparkManagers.KEY) ? valueOf(SparkManagers.KEY).orElse("sort") : SparkManagers.OURS;
    Encryption encryption =
        Encryption.ofSparksWire(
            manager,
            isOn(FILE_ENCRYPTION) || !isKnown(FILE_ENCRYPTION),
            manager.equals(SparkManagers.OURS)
                && policy.settings().writer() != Settings.Implementation.STOCK
                && policy.settings().reader() != Settings.Implementation.STOCK);
    if (isKnown(POLICY) && policy.objection("Spark", encryption).isPresent()) {
      fail("Spark encrypts its connections, so executors would use TCP", policy.fix(encryption));
    }
  }

  private Configuration configurationOf(List<String> keys) {
    Map<String, String> values = new HashMap<>();
    // A blank value stands for the default.
    keys.forEach(key -> values.put(key.substring(PREFIX.length()), valueOf(key).orElse("")));
    return configurationOf(values);
  }

  private static Configuration configurationOf(Map<String, String> values) {
    return new Configuration(PREFIX, values, SparkUnits::parseBytes, SparkUnits::parseTime);
  }

  private boolean isOn(String key) {
    return Boolean.parseBoolean(valueOf(key).orElse("").trim());
  }

  /** Empty if the key is unset or, with a warning, if only an application can know its value. */
  private Optional<String> valueOf(String key) {
    Optional<String> value = properties.expanded(key);
    Optional<String> open = value.flatMap(SparkProperties::openReferenceIn);
    if (open.isPresent() && keysWarnedOf.add(key)) {
      warn(
          "%s is not checked or used: it refers to %s, which has no value here"
              .formatted(key, open.get()),
          "Make sure that the driver and every executor have a value for it. To check that value,"
              + " give it to the doctor too.");
    }
    return open.isPresent() ? Optional.empty() : value;
  }

  private boolean isKnown(String key) {
    return properties.expanded(key).flatMap(SparkProperties::openReferenceIn).isEmpty();
  }

  private void warn(String detail, String fix) {
    findings.add(Finding.warning("conf", detail, Fixes.anywhere(fix)));
  }

  private void fail(String detail, String fix) {
    findings.add(Finding.failure("conf", detail, Fixes.anywhere(fix)));
  }
}
