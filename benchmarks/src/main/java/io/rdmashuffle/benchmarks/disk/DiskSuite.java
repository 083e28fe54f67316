package io.rdmashuffle.benchmarks.disk;

import io.rdmashuffle.benchmarks.disk.Host.Way;
import io.rdmashuffle.benchmarks.report.Figure;
import io.rdmashuffle.benchmarks.report.Report;
import io.rdmashuffle.transport.api.BlockRequest;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The read stage at one host whose map outputs are on its disk, with a cache too small for them.
 */
public final class DiskSuite {
  private record Contender(String name, Way way, boolean inConvoys) {}

  /** The last is what Spark's own reader would get from our server. */
  private static final List<Contender> CONTENDERS =
      List.of(
          new Contender("stock", Way.STOCK, false),
          new Contender("push", Way.PUSH, true),
          new Contender("no device", Way.TCP, true),
          new Contender("push, no convoys", Way.PUSH, false));

  private record Run(double seconds, Disk.Work work, long askedBytes) {}

  private final Host host;
  private final Guest guest;
  private final Report report =
      new Report("disk", "", "Java " + Runtime.version().feature() + ", in a guest");

  private DiskSuite(Host host) throws IOException, InterruptedException {
    this.host = host;
    Case.writeShuffles(host.outputs());
    for (Way way : Way.values()) {
      host.serve(way, Case.GP3.requests(false).subList(0, 400));
    }
    guest = new Guest(List.of(ProcessHandle.current().pid()));
  }

  public static void main(String[] unused) throws IOException, InterruptedException {
    // As at an executor with 8 cores and many peers, for stock too.
    System.setProperty("spark.shuffle.io.numConnectionsPerPeer", "16");
    System.setProperty("spark.shuffle.io.serverThreads", "8");
    try (Host host = new Host(Path.of(System.getProperty("java.io.tmpdir")))) {
      DiskSuite suite = new DiskSuite(host);
      for (Case each :
          Stream.concat(Stream.of(Case.GP3, Case.HARD_DISK), Case.TRAPS.stream()).toList()) {
        if (each.title().matches(".*(" + System.getProperty("spark.benchmark.case", "") + ").*")) {
          suite.measure(each);
        }
      }
      suite.report.write();
    }
  }

  private void measure(Case each) throws IOException, InterruptedException {
    Figure reads = new Figure(each.title(), "disk reads");
    Figure bytes = new Figure(each.title(), "bytes read over bytes asked");
    Figure seconds = new Figure(each.title(), "seconds");
    List<Disk> disks = List.of(Disk.GP3, Disk.HARD);
    List<Figure> diskTimes =
        disks.stream()
            .map(disk -> new Figure(each.title(), "seconds that " + disk.name() + " would need"))
            .toList();
    for (Contender contender : CONTENDERS) {
      Run run = run(each, contender);
      reads.add(contender.name, (double) run.work.requests());
      bytes.add(contender.name, (double) run.work.bytes() / (double) run.askedBytes);
      seconds.add(contender.name, run.seconds);
      for (int disk = 0; disk < disks.size(); disk++) {
        diskTimes.get(disk).add(contender.name, disks.get(disk).secondsFor(run.work));
      }
    }
    boolean isTrap = Case.TRAPS.contains(each);
    report.chart(reads);
    report.add(bytes);
    (isTrap ? diskTimes : List.of(seconds)).forEach(report::add);
    for (String name : List.of("push", "no device")) {
      String claim = name + ", " + each.title() + ": ";
      if (isTrap) {
        report.atMost(
            claim + "disk time over stock's",
            diskTimes.stream().mapToDouble(time -> time.ratio(name, "stock")).max().orElseThrow(),
            // Over TCP, large blocks are read by stock's own code, so only noise differs.
            each.title().contains("MiB") ? 1.03 : 1);
      } else {
        report.atMost(claim + "reads over stock's", reads.ratio(name, "stock"), 0.25);
        report.atMost(claim + "bytes over the files'", bytes.median(name), 1.3);
        report.atLeast(
            claim + "speed over stock's",
            seconds.ratio("stock", name),
            each.equals(Case.GP3) ? 3 : 8);
      }
    }
  }

  private Run run(Case each, Contender contender) throws IOException, InterruptedException {
    List<BlockRequest> requests = each.requests(contender.inConvoys);
    guest.limitReads(Disk.UNLIMITED);
    host.forget(requests);
    // This also loads the indexes for checking, which would otherwise count as the contender's
    // reads.
    long askedBytes =
        requests.stream()
            .flatMapToLong(
                request ->
                    IntStream.range(0, request.mapIds().length)
                        .mapToLong(block -> host.outputs().length(request, block)))
            .sum();
    guest.emptyCache();
    guest.limitCache(each.cacheBytes());
    guest.limitReads(each.disk());
    Disk.Work before = guest.diskWork();
    long start = System.nanoTime();
    host.serve(contender.way, requests);
    return new Run(
        (double) (System.nanoTime() - start) / 1e9, guest.diskWork().since(before), askedBytes);
  }
}
