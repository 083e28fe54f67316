package io.rdmashuffle.doctor;

import static java.util.stream.Collectors.joining;

import io.rdmashuffle.doctor.Fleet.Member;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/** Every executor's findings, grouped by what differs, and the paths between some of them. */
final class FleetChecks {
  private static final int MOST_NAMED = 10;

  private FleetChecks() {}

  static List<Finding> run(Fleet fleet, Duration patience, int pairs) throws InterruptedException {
    List<Finding> findings = new ArrayList<>(ConfFile.of(fleet.settings()).findings());
    List<Member> members =
        fleet.gather(patience).stream()
            .sorted(
                Comparator.comparingInt((Member member) -> member.id().length())
                    .thenComparing(Member::id))
            .toList();
    findings.add(attendance(members, fleet.wanted(), patience));
    findings.addAll(grouped(members));
    List<Member> ring = ringOf(members);
    int count = ring.size() < 2 ? 0 : Math.min(pairs, ring.size());
    for (int pair = 0; pair < count; pair++) {
      int at = (int) ((long) pair * ring.size() / count);
      findings.add(path(fleet, ring.get(at), ring.get((at + 1) % ring.size())));
    }
    return findings;
  }

  private static Finding attendance(List<Member> members, int wanted, Duration patience) {
    String detail =
        "%d checked, on %d host(s)"
            .formatted(members.size(), members.stream().map(Member::host).distinct().count());
    if (members.size() >= wanted) {
      return Finding.ok("executors", detail);
    }
    return new Finding(
        "executors",
        members.isEmpty() ? Finding.Level.FAIL : Finding.Level.WARN,
        "%s, of %d asked for, within %d s".formatted(detail, wanted, patience.toSeconds()),
        Fixes.anywhere(
            "Check that the cluster has room for them and that they start, or raise --wait."));
  }

  /** In the order of the checks. A finding names its executors unless all have it. */
  private static List<Finding> grouped(List<Member> members) {
    Map<String, Map<Finding, List<Member>>> byCheck = new LinkedHashMap<>();
    for (Member member : members) {
      Patient.findingsIn(member.report()).stream()
          .distinct()
          .forEach(
              finding ->
                  byCheck
                      .computeIfAbsent(finding.check(), check -> new LinkedHashMap<>())
                      .computeIfAbsent(finding, same -> new ArrayList<>())
                      .add(member));
    }
    List<Finding> findings = new ArrayList<>();
    for (Map<Finding, List<Member>> variants : byCheck.values()) {
      variants.forEach(
          (finding, who) ->
              findings.add(
                  who.size() == members.size()
                      ? finding
                      : finding.withDetail(name(who) + ": " + finding.detail())));
    }
    return findings;
  }

  private static String name(List<Member> who) {
    return "%s %s on %s"
        .formatted(
            who.size() == 1 ? "executor" : "executors",
            some(who, Member::id),
            some(who, Member::host));
  }

  private static String some(List<Member> who, Function<Member, String> part) {
    List<String> all = who.stream().map(part).distinct().toList();
    return all.stream().limit(MOST_NAMED).collect(joining(", "))
        + (all.size() > MOST_NAMED ? " and " + (all.size() - MOST_NAMED) + " more" : "");
  }

  /** Those with RDMA: one of each host, unless all share a host. */
  private static List<Member> ringOf(List<Member> members) {
    List<Member> able =
        members.stream().filter(member -> Patient.endpointIn(member.report()).length > 0).toList();
    Map<String, Member> byHost = new TreeMap<>();
    able.forEach(member -> byHost.putIfAbsent(member.host(), member));
    return byHost.size() > 1 ? List.copyOf(byHost.values()) : able;
  }

  private static Finding path(Fleet fleet, Member reader, Member server)
      throws InterruptedException {
    String[][] answer = fleet.measure(reader.id(), Patient.endpointIn(server.report()));
    Finding finding =
        answer.length > 0
            ? Finding.fromRow(answer[0])
            : Finding.failure("path", "no answer", Fixes.anywhere("See that executor's log."));
    return finding.withDetail(
        "%s reads %s: %s"
            .formatted(name(List.of(reader)), name(List.of(server)), finding.detail()));
  }
}
