package io.rdmashuffle.spark.report;

import io.rdmashuffle.spark.messages.Message;
import io.rdmashuffle.transport.api.Status;
import io.rdmashuffle.transport.api.Version;
import java.util.Map;

/**
 * What the driver knows of an executor. Event logs store these names.
 *
 * @param trouble why RDMA is off; empty, and only then are the device and address set, if it is on
 * @param values its metrics that are not zero
 * @param pinAdvice the settings under which it would have pinned all that was read
 * @param release the plugin's version
 */
public record ExecutorStats(
    String executorId,
    String device,
    String address,
    String trouble,
    Map<String, Long> values,
    String pinAdvice,
    String release) {
  static final String PIN_BUDGET = "pinBudgetBytes";
  static final String PIN_SHORTFALL = "pinShortfallBytes";

  static ExecutorStats of(Message.Report report, Counts ofEndedTasks) {
    Map<String, Long> values = ofEndedTasks.byName();
    values.putAll(report.gauges());
    if (report.status() instanceof Status.Up up) {
      values.put(PIN_BUDGET, up.pinBudgetBytes());
      return new ExecutorStats(
          report.executorId(),
          up.device(),
          up.endpoint().toString(),
          "",
          values,
          report.pinAdvice(),
          Version.NUMBER);
    }
    return new ExecutorStats(
        report.executorId(),
        "",
        "",
        ((Status.Down) report.status()).explanation(),
        values,
        "",
        Version.NUMBER);
  }

  long get(String name) {
    return values.getOrDefault(name, 0L);
  }

  Counts counts() {
    return Counts.named(values);
  }
}
