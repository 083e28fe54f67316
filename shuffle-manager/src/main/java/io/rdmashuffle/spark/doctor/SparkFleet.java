package io.rdmashuffle.spark.doctor;

import io.rdmashuffle.doctor.Fleet;
import io.rdmashuffle.spark.compat.SparkSettings;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.jspecify.annotations.Nullable;

/** An application that runs no task: a plugin does the work, since that reaches every executor. */
public final class SparkFleet implements Fleet {
  private final SparkConf submitted = new SparkConf();
  private @Nullable SparkContext context;

  /** The doctor finds this class by name. */
  public SparkFleet() {}

  @Override
  public Map<String, String> settings() {
    Map<String, String> settings = SparkSettings.mapOf(submitted);
    if (submitted.get("spark.submit.deployMode", "client").equals("cluster")) {
      // They are paths on the host that submitted it.
      settings.remove("spark.jars");
    }
    return settings;
  }

  @Override
  public int wanted() {
    return SparkSettings.hasContainers(submitted)
        ? Math.max(1, submitted.getInt("spark.executor.instances", 2))
        : 1;
  }

  @Override
  public List<Member> gather(Duration patience) throws InterruptedException {
    // Without our shuffle, whose buffers would take the locked memory that the doctor tests.
    SparkConf conf =
        submitted
            .clone()
            .setAppName("RDMA Shuffle doctor")
            .set("spark.shuffle.manager", "sort")
            .set("spark.plugins", DoctorPlugin.class.getName())
            .set("spark.dynamicAllocation.enabled", "false")
            .set("spark.executor.instances", Integer.toString(wanted()))
            .set("spark.ui.enabled", "false");
    context = new SparkContext(conf);
    return DoctorPlugin.ROOM.gather(wanted(), patience);
  }

  @Override
  public String[][] measure(String executorId, String[] endpoint) throws InterruptedException {
    return DoctorPlugin.ROOM.order(executorId, endpoint);
  }

  @Override
  public void close() {
    if (context != null) {
      context.stop();
    }
  }
}
