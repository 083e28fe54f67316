package io.rdmashuffle.benchmarks;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/**
 * The command line. An option that was not given is empty.
 *
 * @param suites with each situation of {@code jobs} as a suite of its own, such as jobs-zstd
 * @param settings each of the form spark.KEY=VALUE
 */
record Options(
    List<String> suites,
    List<String> settings,
    boolean quick,
    boolean built,
    String device,
    String remote,
    String master,
    String baseline,
    String java) {
  static final String USAGE =
      """
      usage: bin/benchmark [OPTION]... [SUITE]...
             bin/benchmark scale [ARG]...

      Suites (default: blocks heap copy jobs)
        blocks  fetches by READ and by push, beside Netty and a C loop; server CPU, first fetch, idle CPU
        wire    fetches beside ib_read_bw, Netty and JUCX (unless spark.benchmark.jucx=false); needs Soft-RoCE or a card
        link    how busy READ and push keep a modelled port of 100 or 400 Gb/s; about 10 minutes
        heap    heap allocated per block (JMH)
        copy    MapReduce's copy phase beside stock HTTP with keep-alive on
        jobs    whole Spark jobs beside stock Spark, in the situations pinned, spilling and zstd. Or name the
                situations, which include pushed, no-device, encrypted and encrypted-no-device: jobs-pinned,
                or jobs-no-device,zstd. Under encrypted, the plugin also takes turns with no encryption
        comet   the table jobs beside stock Spark and Comet, on Spark 4.1 and Java 21
        disk    a shuffle of three times the page cache, on a slow disk in a guest, beside stock; about 20 minutes.
                disk-job is one whole Spark job there, in about 10
        scale   many peers at once; takes its own arguments

      Options
        --quick             less data and fewer rounds: shows that it works, not how fast
        --device DEVICE     host, simulated or soft-roce (default: host if it has an active port, else simulated)
        --baseline RELEASE  jobs, comet: an earlier release takes turns too. Give a git commit, or the path of a jar
        --remote COMMAND    blocks, wire: start the server through COMMAND, such as 'ssh node2'.
                            That host needs this checkout at the same path
        --master URL        jobs, comet: use this Spark master instead of a cluster on this machine. A baseline and
                            Comet each run in one more application, so leave room with spark.cores.max
        --conf KEY=VALUE    a Spark setting, such as spark.shuffle.rdma.interface=ib0; may be repeated
        --java VERSION      all but comet: run on Java 17, 21 or 25 (default: 25)
        --no-build          use what was built last

      Settings of jobs and comet, for --conf
        spark.benchmark.job      only the jobs that begin so, with commas between: table-sales, table-numbers,
                                 table-join, many-maps, repartition-1000, wide, terasort, reduce-by-key, java-serializer;
                                 and, only if named, repartition-200, merge-join, distinct, sort, group-by, small, TPC-H.
                                 By default spilling and zstd run table-sales, and the encrypted ones the table jobs
        spark.benchmark.queries  only these of TPC-H's queries, such as 3,18
        spark.benchmark.scale    times the data (1; 0.5 when pushed, spilling or under zstd)
        spark.benchmark.rounds   samples of each contender, which give the median and the spread (3)
        spark.benchmark.passes   runs that make one sample (1). TPC-H has its 22 queries instead
        spark.benchmark.tuned    false leaves out stock Spark tuned, so that the best stock is the default (true)
        spark.benchmark.dir      where the Parquet files go; every executor must reach it (the temporary folder)

      Settings of link, for --conf
        spark.benchmark.case        only the cases whose titles match this pattern, such as '400.*push'; also for disk
        spark.benchmark.wakeMicros  the time to wake a thread (10)
        spark.benchmark.diskMicros  the time to read up to 128 KiB from a disk (100)
        spark.benchmark.cachedGBps  the rate of reading a cached file (8)

      Each suite prints its figures, and writes SUITE.json and SUITE.svg to benchmarks/target/results.
      """;

  private static final List<String> SITUATIONS =
      List.of(
          "pinned", "pushed", "no-device", "spilling", "zstd", "encrypted", "encrypted-no-device");
  private static final List<String> JOBS = List.of("jobs-pinned", "jobs-spilling", "jobs-zstd");

  Options {
    require(
        device.matches("|host|simulated|soft-roce"),
        "--device is '" + device + "', but must be host, simulated or soft-roce");
    require(java.matches("17|21|25"), "--java is '" + java + "', but must be 17, 21 or 25");
    boolean hasJobs = suites.stream().anyMatch(suite -> suite.matches("jobs-.*|comet"));
    require(
        java.equals("25") || !suites.contains("comet"), "comet runs on Java 21: leave out --java");
    long inGuest = suites.stream().filter(suite -> suite.startsWith("disk")).count();
    require(
        inGuest == 0 || inGuest == suites.size(),
        "disk and disk-job need a guest of their own: name no other suite");
    require(baseline.isEmpty() || hasJobs, "--baseline is only for jobs and comet");
  }

  static Options parse(List<String> arguments) {
    List<String> suites = new ArrayList<>();
    List<String> settings = new ArrayList<>();
    Map<String, String> given = new HashMap<>();
    for (Iterator<String> words = arguments.iterator(); words.hasNext(); ) {
      String word = words.next();
      switch (word) {
        case "--quick", "--no-build" -> given.put(word, "");
        case "--device", "--remote", "--master", "--baseline", "--java" ->
            given.put(word, valueOf(word, words));
        case "--conf" -> {
          String setting = valueOf(word, words);
          require(
              setting.matches("(?s)spark\\..*=.*"),
              "--conf takes spark.KEY=VALUE, not '" + setting + "'");
          settings.add(setting);
        }
        // serve is the other end of blocks and wire, which start it themselves.
        case "blocks", "wire", "link", "heap", "copy", "comet", "disk", "disk-job", "serve" ->
            suites.add(word);
        case "jobs" -> suites.addAll(JOBS);
        default -> suites.addAll(situationsOf(word));
      }
    }
    if (suites.isEmpty()) {
      suites.addAll(List.of("blocks", "heap", "copy"));
      suites.addAll(JOBS);
    }
    return new Options(
        suites,
        settings,
        given.containsKey("--quick"),
        given.containsKey("--no-build"),
        given.getOrDefault("--device", ""),
        given.getOrDefault("--remote", ""),
        given.getOrDefault("--master", ""),
        given.getOrDefault("--baseline", ""),
        given.getOrDefault("--java", "25"));
  }

  private static String valueOf(String option, Iterator<String> words) {
    String value = words.hasNext() ? words.next() : "";
    require(!value.isEmpty(), option + " needs a value; see --help");
    return value;
  }

  private static List<String> situationsOf(String word) {
    require(word.startsWith("jobs-"), "'" + word + "' is no suite or option; see --help");
    List<String> suites = new ArrayList<>();
    for (String part : word.split(",", -1)) {
      String situation = part.replaceFirst("^jobs-", "");
      require(
          SITUATIONS.contains(situation),
          "'%s' is none of %s; see --help".formatted(situation, String.join(" ", SITUATIONS)));
      suites.add("jobs-" + situation);
    }
    return suites;
  }

  /** Only there may memory and a disk's speed be limited. */
  boolean needsGuest() {
    return suites.get(0).startsWith("disk");
  }

  boolean leavesThisHost() {
    return !remote.isEmpty() || !master.isEmpty();
  }

  static void require(boolean condition, String otherwise) {
    if (!condition) {
      throw new IllegalArgumentException(otherwise);
    }
  }
}
