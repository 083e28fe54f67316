package io.rdmashuffle.doctor;

import io.rdmashuffle.transport.api.Endpoint;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Internal: the doctor inside one executor. */
public final class Patient implements AutoCloseable {
  /** What Spark adds to a shuffle folder for one application. */
  private static final String OWN_FOLDER = "/(spark|executor)-[-0-9a-f]{36}";

  private final Examination examination;

  public Patient(Map<String, String> settings, List<Path> folders) {
    examination = new Examination(ConfFile.of(settings).settings(), folders);
  }

  /**
   * First its endpoint, which is empty without RDMA. Then its findings, less what differs between
   * any two executors.
   */
  public String[][] report() {
    String[] endpoint =
        examination
            .paths()
            .map(PathTest::endpoint)
            .map(
                at ->
                    new String[] {
                      at.address().getHostAddress(), "" + at.port(), "" + at.incarnation()
                    })
            .orElse(new String[0]);
    List<String[]> rows = new ArrayList<>();
    rows.add(endpoint);
    for (Finding finding : examination.findings) {
      String detail = finding.detail().replaceAll(OWN_FOLDER, "");
      rows.add(
          finding
              .withDetail(endpoint.length == 0 ? detail : detail.replace(endpoint[0] + " on ", ""))
              .toRow());
    }
    return rows.toArray(String[][]::new);
  }

  /** Reads from the executor that reported that endpoint. */
  public String[][] measure(String[] endpoint) throws IOException {
    Endpoint peer =
        new Endpoint(
            InetAddress.getByName(endpoint[0]),
            Integer.parseInt(endpoint[1]),
            Long.parseLong(endpoint[2]));
    return examination.paths().stream()
        .map(paths -> paths.measure(peer).toRow())
        .toArray(String[][]::new);
  }

  static String[] endpointIn(String[][] report) {
    return report[0];
  }

  static List<Finding> findingsIn(String[][] report) {
    return Stream.of(report).skip(1).map(Finding::fromRow).toList();
  }

  @Override
  public void close() {
    examination.close();
  }
}
