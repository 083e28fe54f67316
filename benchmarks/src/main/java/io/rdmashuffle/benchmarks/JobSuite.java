package io.rdmashuffle.benchmarks;

import static io.rdmashuffle.benchmarks.SqlJobs.MAPS;
import static io.rdmashuffle.benchmarks.SwitchingShuffleManager.STOCK;

import io.rdmashuffle.benchmarks.JobRuns.Turn;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.core.config.Configurator;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;

/** Runs whole Spark jobs in one cluster, in turn with stock Spark, tuned stock and the plugin. */
public final class JobSuite {
  private final JobRunner runner;
  private final JobTable table;
  private final JobPlan plan;

  private JobSuite(JobRunner runner, JobTable table, JobPlan plan) {
    this.runner = runner;
    this.table = table;
    this.plan = plan;
  }

  /** The argument names a {@link Situation}. */
  public static void main(String[] arguments)
      throws IOException, InterruptedException, TimeoutException {
    Situation situation = Situation.of(arguments[0]);
    SparkConf conf =
        new SparkConf()
            .setAppName("RDMA Shuffle benchmark")
            .set("spark.shuffle.manager", SwitchingShuffleManager.class.getName())
            .set("spark.shuffle.readHostLocalDisk", "false")
            // As if the tables were too large to broadcast.
            .setIfMissing("spark.sql.autoBroadcastJoinThreshold", "-1")
            .setIfMissing("spark.ui.enabled", "false")
            .setIfMissing("spark.scheduler.minRegisteredResourcesRatio", "1");
    JobPlan plan = JobPlan.of(situation, conf);
    situation.configure(conf, plan.scale());
    try (SparkSession session = SparkSession.builder().config(conf).getOrCreate()) {
      // Its last line would warn of the stock contenders' bytes.
      Configurator.setLevel("io.rdmashuffle.spark.report.ClusterStats", Level.ERROR);
      List<Job> jobs = plan.select(jobs(session, plan.scale()));
      Report report =
          new Report(
              "jobs-" + arguments[0], situation == Situation.NO_DEVICE ? "no RDMA" : "cluster's");
      JobSuite suite =
          new JobSuite(
              new JobRunner(session.sparkContext(), situation), new JobTable(report, plan), plan);
      for (Job job : jobs) {
        suite.measure(job);
      }
      report.write();
    }
  }

  /** TPC-H is last, since its tables stay in the executors' memory. */
  private static List<Job> jobs(SparkSession session, double scale) {
    SqlJobs sql = new SqlJobs(session, scale);
    JavaSparkContext spark = JavaSparkContext.fromSparkContext(session.sparkContext());
    return List.of(
        Job.of("repartition-200", 1.8, () -> sql.repartition(12_000_000, MAPS, 200)),
        Job.of("repartition-1000", 1.8, () -> sql.repartition(12_000_000, MAPS, 1000)),
        Job.of("many-maps", 2.5, () -> sql.repartition(4_000_000, Report.QUICK ? 40 : 200, 200)),
        Job.of("merge-join", 1.3, () -> sql.mergeJoin(6_000_000, 2_000_000)),
        Job.of("distinct", 1.3, () -> sql.distinct(6_000_000)),
        Job.of("wide", 1.2, () -> sql.repartitionWide(3_000_000, 200)),
        Job.of("terasort", 1.2, () -> TeraSort.run(spark, (long) (scale * 3_000_000))),
        Job.of("sort", 1, () -> sql.sortWide(2_000_000)),
        Job.of("group-by", 1, () -> sql.groupWide(2_000_000)),
        Job.of("small blocks", 1, () -> sql.repartition(1_000_000, Report.QUICK ? 40 : 400, 250)),
        new Job("TPC-H", 1.2, () -> Tpch.prepare(session, scale / 10)));
  }

  private void measure(Job job) throws TimeoutException {
    List<Job.Query> queries = job.queries().get();
    int passes = queries.size() > 1 ? 1 : plan.passes();
    List<Turn> all = new ArrayList<>();
    for (Job.Query query : queries) {
      // Untimed. A later query only has its generated code to warm, which the contenders share.
      Object expected = runner.run(query, STOCK).answer();
      if (all.isEmpty() && !Report.QUICK) {
        for (String contender : plan.contenders().subList(1, plan.contenders().size())) {
          run(query, contender, expected);
        }
      }
      List<Turn> turns = new ArrayList<>();
      for (int pass = 0; pass < plan.rounds() * passes; pass++) {
        // A query starts with another contender than the last, as its first turn is the coldest.
        for (String contender : Figure.inTurn(plan.contenders(), pass + queries.indexOf(query))) {
          turns.add(new Turn(pass / passes, contender, run(query, contender, expected)));
        }
      }
      if (queries.size() > 1) {
        table.addQuery(
            new JobRuns(job.name() + " " + query.name(), plan.contenders(), passes, turns));
      }
      all.addAll(turns);
    }
    table.addJob(new JobRuns(job.name(), plan.contenders(), passes, all), job.aim());
  }

  private JobRunner.Run run(Job.Query query, String contender, Object expected)
      throws TimeoutException {
    JobRunner.Run run = runner.run(query, contender);
    if (!run.answer().equals(expected)) {
      throw new IllegalStateException(
          "%s with %s gave %s, not %s".formatted(query.name(), contender, run.answer(), expected));
    }
    return run;
  }
}
