package io.rdmashuffle.doctor;

import io.rdmashuffle.transport.api.Status;
import java.io.IOException;
import java.nio.file.Path;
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
            + " what count.%n",
    footer = "%nExit status: 0 if nothing failed, 1 if a check failed, 2 for a bad command line.")
final class DoctorCommand implements Callable<Integer> {
  @Spec CommandSpec spec = CommandSpec.create();

  @Option(
      names = "--dir",
      paramLabel = "FOLDER",
      description = "the shuffle folder to try (default: spark.local.dir, or the temporary folder)")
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

  @Option(names = "--json", arity = "0", description = "print JSON")
  boolean json;

  @Option(
      names = {"-h", "--help"},
      arity = "0",
      usageHelp = true,
      description = "print this")
  boolean help;

  @Override
  public Integer call() throws IOException {
    // Not an exclusive group, which would refuse an option that is given twice.
    if (Stream.of(listen, peer.isPresent(), connections).filter(given -> given).count() > 1) {
      throw new ParameterException(
          spec.commandLine(), "Give only one of --listen, --peer and --connections.");
    }
    if (!port.matches("[1-9]\\d{0,4}") || Integer.parseInt(port) > 65535) {
      throw new ParameterException(
          spec.commandLine(), "--port is '" + port + "', but must be from 1 to 65535.");
    }
    List<Finding> findings = connections ? ConnectionList.read() : examine();
    spec.commandLine().getOut().println(json ? JsonReport.of(findings) : Report.text(findings));
    return Report.passed(findings) ? 0 : 1;
  }

  private List<Finding> examine() {
    ConfFile file = ConfFile.read(conf, Runtime.version().feature());
    List<Finding> findings = new ArrayList<>(file.findings());
    Path folder = dir.orElse(file.localDir());
    try (Probe probe = new Probe(file.settings(), folder)) {
      findings.addAll(new HostChecks(Path.of("/"), probe.status()).run());
      if (probe.status() instanceof Status.Up up) {
        findings.add(probe.readFromSelf(up));
        if (listen) {
          findings.add(PathTest.listen(up, Integer.parseInt(port), spec.commandLine().getErr()));
        }
        peer.ifPresent(
            host -> findings.add(PathTest.measure(probe, up, host, Integer.parseInt(port))));
      }
    } catch (IOException e) {
      findings.add(
          Finding.failure(
              "folder",
              "can't write to " + folder + " (" + e + ")",
              Fixes.anywhere("Name a shuffle folder that this user can write to, with --dir.")));
    }
    return findings;
  }
}
