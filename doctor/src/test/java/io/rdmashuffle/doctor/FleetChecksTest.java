package io.rdmashuffle.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class FleetChecksTest {
  private final List<Fleet.Member> members = new ArrayList<>();

  private void join(int id, String host, boolean hasRdma) {
    members.add(
        new Fleet.Member(
            "" + id,
            host,
            new String[][] {
              hasRdma ? new String[] {"of " + id} : new String[0],
              Finding.ok("java", "Java 21").toRow(),
              (hasRdma
                      ? Finding.ok("ports", "up")
                      : Finding.failure("ports", "down", Fixes.anywhere("Plug it in.")))
                  .toRow()
            }));
  }

  private List<String> report(int wanted, int pairs) throws InterruptedException {
    Fleet fleet =
        new Fleet() {
          @Override
          public Map<String, String> settings() {
            return Map.of("spark.plugins", "org.apache.spark.shuffle.rdma.RdmaPlugin");
          }

          @Override
          public int wanted() {
            return wanted;
          }

          @Override
          public List<Member> gather(Duration patience) {
            return members;
          }

          @Override
          public String[][] measure(String executorId, String[] endpoint) {
            return executorId.equals("1")
                ? new String[0][]
                : new String[][] {Finding.ok("path", endpoint[0]).toRow()};
          }

          @Override
          public void close() {}
        };
    return Report.text(FleetChecks.run(fleet, Duration.ofSeconds(9), pairs))
        .lines()
        .skip(1)
        .map(line -> line.strip().replaceAll(" +", " "))
        .toList();
  }

  @Test
  void onlyWhatDiffersNamesExecutorsAndPathsCrossHosts() throws InterruptedException {
    for (int id = 14; id >= 1; id--) {
      join(id, id == 3 ? "c" : id % 2 == 0 ? "b" : "a", id != 3);
    }
    assertThat(report(15, 8))
        .containsExactly(
            "WARN executors 14 checked, on 3 host(s), of 15 asked for, within 9 s",
            "Fix: Check that the cluster has room for them and that they start, or raise --wait.",
            "OK java Java 21",
            "OK ports executors 1, 2, 4, 5, 6, 7, 8, 9, 10, 11 and 3 more on a, b: up",
            "FAIL ports executor 3 on c: down",
            "Fix: Plug it in.",
            "FAIL path executor 1 on a reads executor 2 on b: no answer",
            "Fix: See that executor's log.",
            "OK path executor 2 on b reads executor 1 on a: of 1");
  }

  @Test
  void aLargeClusterIsSampledAndAnEmptyOneFails() throws InterruptedException {
    assertThat(report(2, 8)).first().asString().startsWith("FAIL executors 0 checked");
    for (int id = 1000; id < 2000; id++) {
      join(id, "host" + id, true);
    }
    assertThat(report(2, 4))
        .hasSize(7)
        .contains("OK path executor 1750 on host1750 reads executor 1751 on host1751: of 1751");
  }
}
