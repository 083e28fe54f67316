package io.rdmashuffle.benchmarks;

import static io.rdmashuffle.benchmarks.Command.ROOT;
import static io.rdmashuffle.benchmarks.Command.TARGET;
import static io.rdmashuffle.benchmarks.Command.shell;
import static io.rdmashuffle.benchmarks.Options.require;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Prepares on this host what the chosen suites need, then runs them where the device is. */
public final class Benchmark {
  /** Set by bin/with-device and by the card's test. */
  static final String GIVEN_DEVICE = System.getenv().getOrDefault("RDMA_TEST_DEVICE", "");

  private Benchmark() {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    try {
      run(List.of(arguments));
    } catch (IllegalArgumentException e) {
      System.err.println("benchmark: " + e.getMessage());
      System.exit(1);
    } catch (Command.Failed e) {
      System.exit(e.status);
    }
  }

  private static void run(List<String> arguments) throws IOException, InterruptedException {
    if (arguments.indexOf("scale") == 0) {
      build();
      new Command(ROOT.resolve("benchmarks/scale"), arguments.subList(1, arguments.size())).run();
      return;
    }
    if (arguments.contains("--help") || arguments.contains("-h")) {
      System.out.print(Options.USAGE);
      return;
    }
    Options options = Options.parse(arguments);
    String device = chooseDevice(options);
    String baseline = options.baseline().isEmpty() ? "" : jarOf(options.baseline()).toString();
    if (!options.built()) {
      build();
    }
    require(
        Files.exists(TARGET.resolve("benchmarks.jar")),
        "nothing is built yet: leave out --no-build");
    prepareTools(options);
    if (device.equals("host")) {
      new Suites(options, baseline).run();
      return;
    }
    List<String> again = new ArrayList<>(arguments);
    again.addAll(List.of("--device", "host", "--no-build"));
    if (!baseline.isEmpty()) {
      again.addAll(List.of("--baseline", baseline));
    }
    new Command(ROOT.resolve("bin/with-device"), device, Suites.thisProgram(), again).run();
  }

  private static void build() throws IOException, InterruptedException {
    shell("\"$root/bin/build\" --projects benchmarks --also-make >&2").run();
  }

  private static String chooseDevice(Options options) throws IOException, InterruptedException {
    String device = options.device();
    if (options.needsGuest() && GIVEN_DEVICE.isEmpty()) {
      require(
          device.isEmpty(), "disk runs on the simulated device, in a guest: leave out --device");
      return "soft-roce";
    }
    if (device.isEmpty()) {
      boolean onHost =
          !GIVEN_DEVICE.isEmpty()
              || (!options.suites().contains("link")
                  && (options.leavesThisHost() || hasActivePort()));
      device = onHost ? "host" : "simulated";
    }
    boolean simulated = (GIVEN_DEVICE.isEmpty() ? device : GIVEN_DEVICE).equals("simulated");
    require(
        simulated || !options.suites().contains("link"),
        "link is a model inside the simulated device: use --device simulated");
    require(
        device.equals("host") || !options.leavesThisHost(),
        "the " + device + " device can't reach another host: use --device host");
    require(
        !simulated || !options.suites().contains("wire"),
        "wire measures a real RDMA stack, not the simulated device: use --device soft-roce");
    return device;
  }

  private static boolean hasActivePort() throws IOException, InterruptedException {
    return !shell("grep -s ACTIVE /sys/class/infiniband/*/ports/*/state || true")
        .output()
        .isEmpty();
  }

  /** A jar's path, or a commit, whose jar is built once by that commit's own build. */
  private static Path jarOf(String release) throws IOException, InterruptedException {
    if (Files.isRegularFile(Path.of(release))) {
      return Path.of(release).toAbsolutePath();
    }
    String commit =
        shell("git -C \"$root\" rev-parse --quiet --verify \"$1^{commit}\" || true", release)
            .output();
    require(
        !commit.isEmpty(),
        "--baseline is '" + release + "', which is neither a file nor a commit of this checkout");
    Path jar = Files.createDirectories(TARGET.resolve("baselines")).resolve(commit + ".jar");
    if (!Files.exists(jar)) {
      String script =
          """
          source=$(mktemp -d)
          trap 'rm -rf "$source"' EXIT
          git -C "$root" archive "$1" | tar -xC "$source"
          "$source/bin/build" --projects shuffle-manager --also-make >&2
          mv "$source/shuffle-manager/target/rdma-shuffle-spark.jar" "$2"
          """;
      shell(script, commit, jar).run();
    }
    return jar;
  }

  private static void prepareTools(Options options) throws IOException, InterruptedException {
    List<String> suites = options.suites();
    if (suites.contains("wire")) {
      shell("need_packages perftest=ib_read_bw").run();
      if (!options.settings().contains("spark.benchmark.jucx=false")) {
        shell("need_packages ucx-utils=ucx_info").run();
      }
    }
    if (suites.contains("blocks") || suites.contains("serve")) {
      compile("read_loop.c", "read-loop", "-lrdmacm", "-libverbs");
    }
    if (suites.contains("link")) {
      compile("file_costs.c", "file-costs.so", "-D_GNU_SOURCE", "-shared", "-fPIC");
    }
    if (options.needsGuest() && GIVEN_DEVICE.isEmpty()) {
      // Builds the device here, where the compiler is quick.
      new Command(ROOT.resolve("bin/with-device"), "simulated", "true").run();
    }
    if (suites.contains("comet")) {
      new Command(ROOT.resolve("integration-tests/releases"), Suites.SPARK_WITH_COMET).run();
    }
  }

  private static void compile(String name, String product, String... flags)
      throws IOException, InterruptedException {
    Path source = ROOT.resolve("benchmarks/src/main/c").resolve(name);
    Path output = TARGET.resolve(product);
    if (source.toFile().lastModified() > output.toFile().lastModified()) {
      shell(
              "need_packages gcc=gcc libc6-dev=/usr/include/stdio.h"
                  + " libibverbs-dev=/usr/include/infiniband/verbs.h"
                  + " librdmacm-dev=/usr/include/rdma/rdma_cma.h")
          .run();
      new Command("gcc", "-O2", "-Wall", "-Wextra", "-Werror", "-o", output, source, List.of(flags))
          .run();
    }
  }
}
