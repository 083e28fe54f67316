package io.rdmashuffle.doctor;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** Says whether this host can shuffle over RDMA, and what to fix. */
@Command(
    name = "doctor",
    sortOptions = false,
    abbreviateSynopsis = true,
    description =
        "%nChecks that this host can shuffle over RDMA, ending with a real READ. Run it as the"
            + " user, and inside the service or container, that executors run in: their limits are"
            + " what count. Under spark-submit it runs in every executor of an application.%n",
    footer = "%nExit status: 0 if nothing failed, 1 if a check failed, 2 for a bad command line.")
final class DoctorCommand implements Callable<Integer> {
  @Spec CommandSpec spec = CommandSpec.create();

  @Option(
      names = "--dir",
      paramLabel = "FOLDER",
      description =
          "the shuffle folder to try (default: each of spark.local.dir, or the temporary folder)")
  Optional<Path> dir = Optional.empty();

  @Option(
      names = "--conf",
      paramLabel = "FILE",
      description = "also check this spark-defaults.conf, and use its settings")
  Optional<Path> conf = Optional.empty();

  @Option(
      names = "--listen",
      arity = "0",
      description = "wait for one \"doctor --peer\" from another host")
  boolean listen;

  @Option(
      names = "--peer",
      paramLabel = "HOST",
      description = "measure the path to a host that runs \"doctor --listen\"")
  Optional<String> peer = Optional.empty();

  @Option(
      names = "--port",
      paramLabel = "N",
      description = "the TCP port on which those two meet (default: ${DEFAULT-VALUE})")
  String port = "18520";

  @Option(
      names = "--connections",
      arity = "0",
      description = "list the RDMA connections of this host, by process")
  boolean connections;

  @Option(
      names = "--pairs",
      paramLabel = "N",
      description = "under spark-submit: how many paths to measure (default: ${DEFAULT-VALUE})")
  int pairs = 8;

  @Option(
      names = "--wait",
      paramLabel = "SECONDS",
      description =
          "under spark-submit: how long to wait for executors (default: ${DEFAULT-VALUE})")
  int waitSeconds = 120;

  @Option(names = "--version", arity = "0", description = "print the version")
  boolean version;

  @Option(names = "--json", arity = "0", description = "print JSON")
  boolean json;

  @Option(
      names = {"-h", "--help"},
      arity = "0",
      usageHelp = true,
      description = "print this")
  boolean help;

  @Override
  public Integer call() throws IOException, InterruptedException, ReflectiveOperationException {
    // Not an exclusive group, which would refuse an option that is given twice.
    if (Stream.of(listen, peer.isPresent(), connections).filter(given -> given).count() > 1) {
      throw new ParameterException(
          spec.commandLine(), "Give only one of --listen, --peer and --connections.");
    }
    if (!port.matches("[1-9]\\d{0,4}") || Integer.parseInt(port) > 65535) {
      throw new ParameterException(
          spec.commandLine(), "--port is '" + port + "', but must be from 1 to 65535.");
    }
    if (pairs < 0 || waitSeconds < 1) {
      throw new ParameterException(
          spec.commandLine(), "--pairs must be at least 0, and --wait at least 1.");
    }
    List<Finding> findings =
        connections ? ConnectionList.read() : isForCluster() ? examineCluster() : examine();
    spec.commandLine().getOut().println(json ? JsonReport.of(findings) : Report.text(findings));
    return Report.passed(findings) ? 0 : 1;
  }

  /** Each of the other options is about this host. */
  private boolean isForCluster() {
    return System.getProperty("spark.master") != null
        && !listen
        && Stream.of(dir, conf, peer).allMatch(Optional::isEmpty);
  }

  private List<Finding> examineCluster() throws InterruptedException, ReflectiveOperationException {
    try (Fleet fleet =
        Class.forName("io.rdmashuffle.spark.doctor.SparkFleet")
            .asSubclass(Fleet.class)
            .getConstructor()
            .newInstance()) {
      return FleetChecks.run(fleet, Duration.ofSeconds(waitSeconds), pairs);
    }
  }

  private List<Finding> examine() {
    ConfFile file = ConfFile.read(conf, Runtime.version().feature());
    List<Finding> findings = new ArrayList<>(file.findings());
    try (Examination host =
        new Examination(file.settings(), dir.map(List::of).orElse(file.localDirs()))) {
      findings.addAll(host.findings);
      PathTest paths = host.paths().orElse(null);
      if (paths != null && listen) {
        findings.add(paths.listen(Integer.parseInt(port), spec.commandLine().getErr()));
      } else if (paths != null && peer.isPresent()) {
        findings.add(paths.measure(peer.get(), Integer.parseInt(port)));
      }
    }
    return findings;
  }
}
