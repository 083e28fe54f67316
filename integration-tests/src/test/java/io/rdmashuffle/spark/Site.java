package io.rdmashuffle.spark;

import static io.rdmashuffle.testing.Checkout.QUICK_JVM;
import static io.rdmashuffle.testing.Checkout.ROOT;

import io.rdmashuffle.testing.Checkout;
import io.rdmashuffle.testing.Commands;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Spark outside the checkout, with the jar and our templates installed as the manual says. */
final class Site {
  static final String JOBS = Cluster.MODULE + "/target/jobs-tests.jar";

  final Path opt;
  final Path spark;
  final Path jar;

  /** For the JVM of spark-submit itself. */
  String submitOptions = "";

  /** Settings are {@code key=value}, and follow the template in spark-defaults.conf. */
  Site(Path folder, String... settings) throws IOException {
    opt = folder.resolve("opt");
    spark = opt.resolve("spark");
    jar = Files.createDirectories(opt.resolve("rdma-shuffle")).resolve("rdma-shuffle-spark.jar");
    Files.copy(Path.of(Cluster.PLUGIN_JAR), jar);
    Path jars = Files.createDirectories(spark.resolve("jars"));
    Files.copy(jar, jars.resolve(jar.getFileName()));
    try (Stream<Path> all = Files.list(Path.of(System.getenv("SPARK_HOME"), "jars"))) {
      for (Path each : all.toList()) {
        Files.copy(each, jars.resolve(each.getFileName()));
      }
    }
    Path conf = Files.createDirectories(spark.resolve("conf"));
    for (String name : List.of("spark-defaults.conf", "metrics.properties")) {
      Files.copy(ROOT.resolve("conf/" + name + ".template"), conf.resolve(name));
    }
    Files.copy(
        Cluster.MODULE.resolve("spark-conf/log4j2.properties"), conf.resolve("log4j2.properties"));
    set(
        "spark.executor.defaultJavaOptions=" + Checkout.NATIVE_ACCESS + " " + QUICK_JVM,
        "spark.driver.defaultJavaOptions=" + QUICK_JVM,
        // All executors share a host here.
        "spark.shuffle.readHostLocalDisk=false",
        "spark.ui.enabled=false");
    set(settings);
  }

  void set(String... settings) throws IOException {
    Files.write(
        spark.resolve("conf/spark-defaults.conf"), List.of(settings), StandardOpenOption.APPEND);
  }

  /** The command line of spark-class there. */
  List<String> sparkClass(String... words) {
    List<String> command =
        new ArrayList<>(
            List.of(
                "env",
                "INSTALLED_SPARK=" + spark,
                "SPARK_SUBMIT_OPTS=" + QUICK_JVM + submitOptions,
                "SPARK_CONF_DIR=" + spark.resolve("conf"),
                "HADOOP_CONF_DIR=" + spark.resolve("conf"),
                Cluster.MODULE + "/spark-class"));
    command.addAll(List.of(words));
    return command;
  }

  /** Returns what spark-submit printed, and fails unless it succeeded. */
  String submit(String... words) {
    List<String> command = sparkClass("org.apache.spark.deploy.SparkSubmit");
    command.addAll(List.of(words));
    return Commands.run(command.toArray(String[]::new));
  }
}
