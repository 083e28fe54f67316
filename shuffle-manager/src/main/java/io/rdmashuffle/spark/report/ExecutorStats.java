package io.rdmashuffle.spark.report;

import io.rdmashuffle.spark.compat.DriverRpc;
import io.rdmashuffle.transport.api.Status;
import io.rdmashuffle.transport.api.Version;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What an executor last told the driver. Event logs store these names.
 *
 * <pre>
 * 4 REPORT executor:utf device:utf address:utf trouble:utf count:2 count × (name:utf value:8) [pinAdvice:utf [release:utf]] → pauseMillis:8
 * </pre>
 *
 * @param trouble why RDMA is off; empty, and only then are the device and address set, if it is on
 * @param values those that are not zero
 * @param pinAdvice the settings under which it would have pinned all that was read; the first
 *     release has none
 * @param release the plugin's version; 0.1.0 sends none
 */
public record ExecutorStats(
    String executorId,
    String device,
    String address,
    String trouble,
    Map<String, Long> values,
    String pinAdvice,
    String release) {
  public static final byte REPORT = 4;
  static final String PIN_BUDGET = "pinBudgetBytes";
  static final String PIN_SHORTFALL = "pinShortfallBytes";

  public static ExecutorStats of(
      String executorId, Status status, Map<String, Long> metrics, String pinAdvice) {
    Map<String, Long> values = new TreeMap<>(metrics);
    values.values().removeIf(value -> value == 0);
    if (status instanceof Status.Up up) {
      values.put(PIN_BUDGET, up.pinBudgetBytes());
      return new ExecutorStats(
          executorId, up.device(), up.endpoint().toString(), "", values, pinAdvice, Version.NUMBER);
    }
    return new ExecutorStats(
        executorId, "", "", ((Status.Down) status).explanation(), values, "", Version.NUMBER);
  }

  long get(String name) {
    return values.getOrDefault(name, 0L);
  }

  /** With the sums of its ended tasks in place of its own counters, which may be behind. */
  ExecutorStats with(Map<String, Long> counts) {
    Map<String, Long> exact = new TreeMap<>(values);
    exact.keySet().removeAll(Counts.ALL);
    exact.putAll(counts);
    return new ExecutorStats(executorId, device, address, trouble, exact, pinAdvice, release);
  }

  byte[] encode() throws IOException {
    return DriverRpc.encode(
        out -> {
          out.writeByte(REPORT);
          for (String text : List.of(executorId, device, address, trouble)) {
            out.writeUTF(text);
          }
          Counts.write(values, out);
          out.writeUTF(pinAdvice);
          out.writeUTF(release);
        });
  }

  public static ExecutorStats decode(byte[] message) throws IOException {
    DataInputStream in =
        new DataInputStream(new ByteArrayInputStream(message, 1, message.length - 1));
    List<String> texts = List.of(in.readUTF(), in.readUTF(), in.readUTF(), in.readUTF());
    Map<String, Long> values = Counts.read(in);
    String pinAdvice = in.available() > 0 ? in.readUTF() : "";
    String release = in.available() > 0 ? in.readUTF() : "";
    return new ExecutorStats(
        texts.get(0), texts.get(1), texts.get(2), texts.get(3), values, pinAdvice, release);
  }
}
