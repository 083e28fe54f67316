package io.rdmashuffle.spark.doctor;

import io.rdmashuffle.doctor.Fleet.Member;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.spark.api.plugin.DriverPlugin;

/**
 * On the driver: hears the executors. Each calls again and again with {@code {id, host, rows}}: its
 * report at first, then the result of its last order, or no rows. The reply is an order, or empty.
 */
final class WaitingRoom implements DriverPlugin {
  /** A standalone cluster does not say how many executors will come. */
  private static final long QUIET_NANOS = TimeUnit.SECONDS.toNanos(10);

  /** Longer than the default timeouts of a connect and a read together. */
  private static final long ORDER_NANOS = TimeUnit.MINUTES.toNanos(2);

  private final Map<String, Member> members = new HashMap<>();
  private final Map<String, String[]> orders = new HashMap<>();
  private final Map<String, String[][]> results = new HashMap<>();
  private long lastArrival;

  @Override
  public synchronized Object receive(Object message) {
    Object[] call = (Object[]) message;
    String id = (String) call[0];
    String[][] rows = (String[][]) call[2];
    if (members.putIfAbsent(id, new Member(id, (String) call[1], rows)) == null) {
      lastArrival = System.nanoTime();
    } else if (rows.length > 0) {
      results.put(id, rows);
    }
    notifyAll();
    String[] order = orders.remove(id);
    return order == null ? new String[0] : order;
  }

  synchronized List<Member> gather(int wanted, Duration patience) throws InterruptedException {
    long end = System.nanoTime() + patience.toNanos();
    while (end - System.nanoTime() > 0
        && (members.size() < wanted || System.nanoTime() - lastArrival < QUIET_NANOS)) {
      wait(1000);
    }
    return new ArrayList<>(members.values());
  }

  synchronized String[][] order(String id, String[] endpoint) throws InterruptedException {
    results.remove(id);
    orders.put(id, endpoint);
    long end = System.nanoTime() + ORDER_NANOS;
    while (end - System.nanoTime() > 0 && !results.containsKey(id)) {
      wait(1000);
    }
    return results.getOrDefault(id, new String[0][]);
  }
}
