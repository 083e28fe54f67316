package io.rdmashuffle.testing;

import static io.rdmashuffle.testing.Checkout.QUICK_JVM;
import static io.rdmashuffle.testing.Checkout.ROOT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A real ResourceManager and NodeManagers, each a process that is set up by its XML files alone.
 */
public final class Yarn implements AutoCloseable {
  public static final String JAVA_HOME = System.getProperty("java.home");
  public static final String MANAGER = "yarn.resourcemanager.hostname=localhost";
  public static final String JVM_OPTIONS =
      QUICK_JVM
          + " "
          + Checkout.NATIVE_ACCESS
          // Hadoop 3.4's web servers need it.
          + " --add-opens=java.base/java.lang=ALL-UNNAMED";

  /** For a daemon to start on an emulated CPU. */
  private static final Duration PATIENCE = Fabric.PATIENCE.multipliedBy(10);

  private final Path folder;
  private final Map<String, Process> daemons = new HashMap<>();
  private final List<String> everywhere;
  private String options;

  public Yarn(Path folder) throws IOException {
    this(folder, "");
  }

  /** Every daemon gets those Java options, each after a space, and those settings. */
  public Yarn(Path folder, String moreOptions, String... settings) throws IOException {
    options = JVM_OPTIONS + moreOptions;
    everywhere = List.of(settings);
    assertThat(TestDevice.isInPrivateNetwork())
        .as("Hadoop needs test-devices/private-network")
        .isTrue();
    this.folder = folder;
    start(
        "rm",
        JAVA_HOME,
        "resourcemanager.ResourceManager",
        Stream.of(
            MANAGER,
            "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms=200",
            "yarn.scheduler.capacity.root.queues=default",
            "yarn.scheduler.capacity.root.default.capacity=100",
            "yarn.scheduler.capacity.maximum-am-resource-percent=1"));
  }

  /** Hadoop's jars, and ours as it is shipped. */
  public static List<String> classPath() throws IOException {
    Path target = ROOT.resolve("mapreduce-shuffle/target");
    String flavour = System.getenv("HADOOP_FLAVOUR");
    Path list =
        flavour == null
            ? target.resolve("test.classpath")
            : ROOT.resolve("integration-tests/target/" + flavour + "/classpath");
    return Stream.concat(
            Stream.of(Files.readString(list).split(":"))
                .filter(jar -> !jar.contains("rdma-transport")),
            Stream.of(target.resolve("rdma-shuffle-mapreduce.jar").toString()))
        .toList();
  }

  /** It has room for two containers. Starting it again under the same number recovers its state. */
  public void startNode(int number, String javaHome, String... settings) throws IOException {
    Path home = folder.resolve("nm" + number);
    Stream<String> common =
        Stream.of(
                "address=localhost:" + (9000 + number),
                "localizer.address=localhost:" + (9100 + number),
                "webapp.address=localhost:" + (9200 + number),
                "local-dirs=" + home + "/a," + home + "/b",
                "log-dirs=" + home + "/logs",
                "recovery.enabled=true",
                "recovery.dir=" + home + "/recovery",
                "resource.memory-mb=2048",
                "vmem-check-enabled=false",
                "disk-health-checker.enable=false",
                "env-whitelist=PATH,LD_LIBRARY_PATH,RDMA_SIM_DIR,JAVA_HOME")
            .map(setting -> "yarn.nodemanager." + setting);
    start(
        "nm" + number,
        javaHome,
        "nodemanager.NodeManager",
        Stream.of(
                common,
                Stream.of(
                    MANAGER,
                    "yarn.resourcemanager.connect.retry-interval.ms=200",
                    "mapreduce.shuffle.port=" + (9300 + number)),
                Stream.of(settings))
            .flatMap(words -> words));
  }

  /** Nodes started from now on lack what Java 17 needs for RDMA. */
  public void leaveOutJavaOptions() {
    options = JVM_OPTIONS.replace(" " + Checkout.NATIVE_ACCESS, "");
  }

  public void awaitNodes() {
    for (String name : daemons.keySet()) {
      await()
          .atMost(PATIENCE)
          .until(
              () ->
                  name.equals("rm")
                      || !daemons.get(name).isAlive()
                      || log(name).contains("Registered with ResourceManager"));
      assertThat(daemons.get(name).isAlive()).as("%s, which logged:%n%s", name, log(name)).isTrue();
    }
  }

  public Process node(int number) {
    return daemons.get("nm" + number);
  }

  public String nodeLog(int number) {
    return log("nm" + number);
  }

  /** A counter, as the NodeManager's web server shows it. */
  public long nodeMetric(int number, String source, String name) throws IOException {
    String query = "/jmx?get=Hadoop:service=NodeManager,name=" + source + "::" + name;
    try (InputStream in =
        URI.create("http://localhost:" + (9200 + number) + query).toURL().openStream()) {
      return Long.parseLong(
          new String(in.readAllBytes(), UTF_8)
              .replaceAll("(?s).*\"" + name + "\" *: *(\\d+).*", "$1"));
    }
  }

  private String log(String name) {
    try {
      return Files.readString(folder.resolve(name + "/log"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static void writeSettings(Path conf, Stream<String> settings) throws IOException {
    Map<String, String> values = new TreeMap<>();
    settings.map(word -> word.split("=", 2)).forEach(pair -> values.put(pair[0], pair[1]));
    Files.writeString(
        conf.resolve("yarn-site.xml"),
        values.entrySet().stream()
            .map(
                entry ->
                    "<property><name>%s</name><value>%s</value></property>"
                        .formatted(entry.getKey(), entry.getValue()))
            .collect(Collectors.joining("\n", "<configuration>", "</configuration>")));
    // Or mapred-default.xml, which is read later, would win. Logins read only core-site.xml.
    for (String other : List.of("mapred-site.xml", "core-site.xml")) {
      Files.copy(
          conf.resolve("yarn-site.xml"), conf.resolve(other), StandardCopyOption.REPLACE_EXISTING);
    }
  }

  private void start(String name, String javaHome, String main, Stream<String> settings)
      throws IOException {
    Path conf = Files.createDirectories(folder.resolve(name + "/conf"));
    writeSettings(conf, Stream.concat(everywhere.stream(), settings));
    Files.writeString(
        conf.resolve("log4j.properties"),
        """
        log4j.rootLogger=INFO,out
        log4j.appender.out=org.apache.log4j.ConsoleAppender
        log4j.appender.out.layout=org.apache.log4j.TTCCLayout
        """);
    ProcessBuilder daemon =
        new ProcessBuilder(
                Stream.of(
                        // A killed daemon leaves its unpacked libraries behind.
                        Stream.of(javaHome + "/bin/java", "-Xmx512m", "-Djava.io.tmpdir=" + folder),
                        Stream.of(options.split(" ")),
                        Stream.of("org.apache.hadoop.yarn.server." + main))
                    .flatMap(words -> words)
                    .toList())
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve(name + "/log").toFile());
    daemon.environment().put("CLASSPATH", conf + ":" + String.join(":", classPath()));
    daemons.put(name, daemon.start());
  }

  @Override
  public void close() {
    for (Process daemon : daemons.values()) {
      List<ProcessHandle> containers = daemon.descendants().toList();
      daemon.destroyForcibly().onExit().join();
      containers.forEach(ProcessHandle::destroyForcibly);
    }
  }
}
