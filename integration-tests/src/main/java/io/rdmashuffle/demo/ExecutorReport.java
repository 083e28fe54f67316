package io.rdmashuffle.demo;

import com.codahale.metrics.MetricRegistry;
import java.io.Serializable;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.metrics.source.Source;
import org.sparkproject.guava.util.concurrent.Uninterruptibles;
import scala.collection.Iterator;
import scala.collection.Iterator$;
import scala.reflect.ClassTag;
import scala.runtime.AbstractFunction1;

/** One executor's {@code rdmaShuffle} metrics, and the CPU time of its whole process. */
public record ExecutorReport(
    String executorId, long pid, Duration cpuTime, Map<String, Long> metrics)
    implements Serializable {
  /** Something for each executor to do. */
  public interface Step extends Runnable, Serializable {}

  public static List<ExecutorReport> collect(JavaSparkContext spark, int slots) {
    return collect(spark, slots, () -> {});
  }

  /** A barrier stage with a task for each of the cluster's slots reaches every executor. */
  public static List<ExecutorReport> collect(JavaSparkContext spark, int slots, Step first) {
    ClassTag<ExecutorReport> tag = ClassTag.apply(ExecutorReport.class);
    JavaRDD<Integer> tasks = spark.parallelize(Collections.nCopies(slots, 0), slots);
    Map<String, ExecutorReport> byExecutor = new TreeMap<>();
    JavaRDD.fromRDD(tasks.rdd().barrier().mapPartitions(new Reporter(first), false, tag), tag)
        .collect()
        .forEach(report -> byExecutor.put(report.executorId, report));
    return List.copyOf(byExecutor.values());
  }

  /** Call it in a task. It waits for RDMA to start, which no other task does. */
  public static ExecutorReport here() {
    Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("rdma-start"))
        .forEach(Uninterruptibles::joinUninterruptibly);
    Map<String, Long> values = new TreeMap<>();
    for (Object source :
        Seqs.call(SparkEnv.get().metricsSystem(), "getSourcesByName", "rdmaShuffle")) {
      MetricRegistry registry = ((Source) source).metricRegistry();
      registry.getCounters().forEach((name, counter) -> values.put(name, counter.getCount()));
      registry.getGauges().forEach((name, gauge) -> values.put(name, (Long) gauge.getValue()));
    }
    ProcessHandle process = ProcessHandle.current();
    return new ExecutorReport(
        SparkEnv.get().executorId(),
        process.pid(),
        process.info().totalCpuDuration().orElseThrow(),
        values);
  }

  public static long sum(List<ExecutorReport> reports, String metric) {
    return reports.stream().mapToLong(report -> report.metrics.getOrDefault(metric, 0L)).sum();
  }

  private static final class Reporter
      extends AbstractFunction1<Iterator<Integer>, Iterator<ExecutorReport>>
      implements Serializable {
    private static final long serialVersionUID = 1;

    private final Step first;

    Reporter(Step first) {
      this.first = first;
    }

    @Override
    public Iterator<ExecutorReport> apply(Iterator<Integer> unused) {
      first.run();
      return Iterator$.MODULE$.single(here());
    }
  }
}
