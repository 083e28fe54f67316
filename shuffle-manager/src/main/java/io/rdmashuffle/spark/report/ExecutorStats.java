package io.rdmashuffle.spark.report;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_DEFAULT;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.rdmashuffle.spark.messages.Message;
import io.rdmashuffle.transport.api.Status;
import io.rdmashuffle.transport.api.Version;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the driver knows of an executor. Event logs store these names.
 *
 * @param host null in logs of release 0.2.0
 * @param trouble why RDMA is off; empty, and only then are the device and address set, if it is on
 * @param values its metrics that are not zero
 * @param pinAdvice the settings under which it would have pinned all that was read
 * @param release the plugin's version
 */
public record ExecutorStats(
    String executorId,
    @JsonInclude(NON_DEFAULT) @Nullable String host,
    String device,
    String address,
    String trouble,
    @JsonInclude(NON_DEFAULT) boolean lacksCard,
    @JsonInclude(NON_DEFAULT) boolean hasLeft,
    Map<String, Long> values,
    String pinAdvice,
    String release) {
  static final String PIN_BUDGET = "pinBudgetBytes";
  static final String PIN_SHORTFALL = "pinShortfallBytes";

  static ExecutorStats of(Message.Report report, Counts ofEndedTasks, boolean hasLeft) {
    Map<String, Long> values = ofEndedTasks.byName();
    values.putAll(report.gauges());
    Status.Up up = report.status() instanceof Status.Up on ? on : null;
    if (up != null) {
      values.put(PIN_BUDGET, up.pinBudgetBytes());
    }
    return new ExecutorStats(
        report.executorId(),
        report.host(),
        up == null ? "" : up.device(),
        up == null ? "" : up.endpoint().toString(),
        report.status() instanceof Status.Down down ? down.explanation() : "",
        !report.hasCard(),
        hasLeft,
        values,
        report.pinAdvice(),
        Version.NUMBER);
  }

  long get(String name) {
    return values.getOrDefault(name, 0L);
  }

  Counts counts() {
    return Counts.named(values);
  }
}
