package io.rdmashuffle.spark.doctor;

import io.rdmashuffle.doctor.Patient;
import io.rdmashuffle.spark.compat.LocalFolders;
import io.rdmashuffle.spark.compat.SparkSettings;
import io.rdmashuffle.transport.Threads;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;
import org.apache.spark.util.Utils;
import org.slf4j.LoggerFactory;

/** Has each executor examine itself, and then measure the paths that the driver names. */
public final class DoctorPlugin implements SparkPlugin, ExecutorPlugin {
  /** Spark makes the plugin, and gives its application no way to reach that instance. */
  static final WaitingRoom ROOM = new WaitingRoom();

  private final ExecutorService thread = Threads.pool("rdma-doctor", 1);
  private final CountDownLatch stopped = new CountDownLatch(1);

  /** Called by Spark. */
  public DoctorPlugin() {}

  @Override
  public DriverPlugin driverPlugin() {
    return ROOM;
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return this;
  }

  @Override
  public void init(PluginContext executor, Map<String, String> unused) {
    thread.execute(() -> attend(executor));
  }

  private void attend(PluginContext executor) {
    try (Patient patient =
        new Patient(SparkSettings.mapOf(executor.conf()), LocalFolders.of(executor.conf()))) {
      String[][] rows = patient.report();
      do {
        String[] order =
            (String[])
                executor.ask(new Object[] {executor.executorID(), Utils.localHostName(), rows});
        rows = order.length == 0 ? new String[0][] : patient.measure(order);
      } while (!stopped.await(rows.length == 0 ? 500 : 0, TimeUnit.MILLISECONDS));
    } catch (Exception e) {
      LoggerFactory.getLogger(DoctorPlugin.class)
          .warn("The doctor has stopped on this executor.", e);
    }
  }

  @Override
  public void shutdown() {
    stopped.countDown();
    Threads.finish(thread);
  }
}
