package io.rdmashuffle.spark;

import static io.rdmashuffle.testing.Checkout.ROOT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.io.IOUtils;

/** A real Prometheus with our templates, which scrapes every second. */
final class Prometheus implements AutoCloseable {
  private static final String ADDRESS = "127.0.0.1:9090";
  private static final ObjectMapper JSON = new ObjectMapper();

  private final Process server;

  Prometheus(Path folder) throws IOException {
    Files.copy(ROOT.resolve("conf/prometheus-alerts.yml"), folder.resolve("prometheus-alerts.yml"));
    Files.writeString(
        folder.resolve("prometheus.yml"),
        "global: {scrape_interval: 1s, evaluation_interval: 1s}\n"
            + Files.readString(ROOT.resolve("conf/prometheus.yml.template")));
    server =
        new ProcessBuilder("prometheus", "--web.listen-address=" + ADDRESS)
            .directory(folder.toFile())
            .redirectError(folder.resolve("prometheus.log").toFile())
            .start();
  }

  /** One entry for each series, with its labels under "metric". */
  JsonNode query(String expression) throws IOException {
    return get("query?query=" + URLEncoder.encode(expression, UTF_8)).get("result");
  }

  /** The alerts whose conditions hold now. */
  List<String> alerts() throws IOException {
    return get("alerts").findValuesAsText("alertname");
  }

  void assertEveryRuleAndPanelHasData() throws IOException {
    List<String> rules = get("rules").findValuesAsText("query");
    assertThat(rules).isNotEmpty();
    for (String rule : rules) {
      assertThat(query(rule.replaceFirst("(verifyMismatch..) > 0$", "$1"))).as(rule).isNotEmpty();
    }
    List<String> panels =
        JSON.readTree(ROOT.resolve("conf/grafana-dashboard.json").toFile())
            .findValuesAsText("expr");
    assertThat(panels).isNotEmpty();
    for (String panel : panels) {
      assertThat(query(panel.replace("$application", ".*").replace("$__rate_interval", "10m")))
          .as(panel)
          .isNotEmpty();
    }
  }

  private static JsonNode get(String call) throws IOException {
    return JSON.readTree(
            IOUtils.toString(URI.create("http://" + ADDRESS + "/api/v1/" + call), UTF_8))
        .get("data");
  }

  @Override
  public void close() {
    server.destroyForcibly().onExit().join();
  }
}
