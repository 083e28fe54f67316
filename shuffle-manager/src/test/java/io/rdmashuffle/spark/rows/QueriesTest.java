package io.rdmashuffle.spark.rows;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.spark.report.RdmaMetrics;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.ForeachPartitionFunction;
import org.apache.spark.shuffle.rdma.RdmaShuffleManager;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import scala.Tuple2;

/** Adaptive plans rest on the writer's statistics, so they must come out as under stock. */
@Tag("rows")
class QueriesTest {
  private static final String SETTINGS =
      "sql.shuffle.partitions=12 sql.autoBroadcastJoinThreshold=-1"
          + " sql.adaptive.autoBroadcastJoinThreshold=2k"
          + " sql.adaptive.advisoryPartitionSizeInBytes=16k"
          + " sql.adaptive.coalescePartitions.minPartitionSize=1k"
          + " sql.adaptive.skewJoin.skewedPartitionThresholdInBytes=8k"
          + " sql.adaptive.skewJoin.skewedPartitionFactor=2"
          // Or which stage ends first would decide the plan.
          + " master=local[1]";
  private static final String OURS = " shuffle.manager=" + RdmaShuffleManager.class.getName();
  private static final String JOIN =
      "SELECT * FROM (SELECT %s AS k, id AS a FROM range(0, 12000, 1, 3))"
          + " JOIN (SELECT id AS k, id * 3 AS b FROM range(0, 3000, 1, 2) WHERE %s) USING (k)";

  /** Each with a word that its final plan must have. */
  private static final List<List<String>> QUERIES =
      List.of(
          List.of("coalesced", "SELECT id % 500, sum(id) FROM range(0, 3000, 1, 3) GROUP BY 1"),
          List.of("skewed", JOIN.formatted("IF(id % 10 > 0, 0, id % 300)", "id < 300")),
          List.of("BroadcastHashJoin", JOIN.formatted("id", "id % 100 = 0")),
          List.of("EmptyRelation", JOIN.formatted("id", "id % 100 = 100")),
          List.of(
              "SinglePartition",
              "SELECT count(*) FROM (SELECT 1 FROM range(0, 99, 1, 3) LIMIT 50)"));

  private record Outcome(List<String> results, Map<String, Long> counts) {}

  private static Outcome run(String settings) throws IOException {
    try (SparkSession spark =
        SparkSession.builder().config(Executor.conf(SETTINGS + settings)).getOrCreate()) {
      List<String> results = new ArrayList<>();
      for (List<String> query : QUERIES) {
        Dataset<Row> rows = spark.sql(query.get(1));
        results.add(
            "" + rows.collectAsList().stream().map(Row::toString).sorted().toList().hashCode());
        String plan = rows.queryExecution().executedPlan().toString();
        assertThat(plan).contains(query.get(0));
        results.add(plan.replaceAll("(#|plan_id=)\\d+", ""));
      }
      return new Outcome(results, counts(spark));
    }
  }

  @Test
  void plansAndResultsAreStocksOnEitherPath() throws IOException {
    List<String> stock = run("").results;
    Map<String, List<String>> counters =
        Map.of(
            "", List.of("ownWrites", "ownReads", "bytesSaved"),
            " shuffle.rdma.writer=Stock", List.of("stockWrites.setting", "stockReads.setting"));
    for (var path : counters.entrySet()) {
      Outcome ours = run(OURS + path.getKey());

      assertThat(ours.results).isEqualTo(stock);
      assertThat(ours.counts).containsOnlyKeys(path.getValue());
    }
  }

  @Test
  void aSessionsModeReachesEveryShuffleThatItStarts() throws IOException {
    try (SparkSession spark =
        SparkSession.builder().config(Executor.conf(SETTINGS + OURS)).getOrCreate()) {
      for (String mode : List.of("off", "auto")) {
        spark.sql("SET spark.shuffle.rdma.mode=" + mode);
        for (String isAdaptive : List.of("true", "false")) {
          spark.sql("SET spark.sql.adaptive.enabled=" + isAdaptive);
          assertThat(spark.range(99).repartition(3).javaRDD().count()).isEqualTo(99);
          spark
              .range(99)
              .repartition(3)
              .foreachPartition((ForeachPartitionFunction<Long>) ids -> ids.next());
          // As MLlib's solvers do.
          assertThat(spark.range(0, 99, 1, 9).javaRDD().treeReduce(Long::sum)).isEqualTo(4851);
        }
        assertThat(counts(spark).keySet())
            .filteredOn(name -> name.startsWith("own"))
            .hasSize(mode.equals("off") ? 0 : 2);
      }
    }
  }

  @Test
  void combinedRecordsTakeNoMoreBytesThanUnderStock() throws TimeoutException {
    try (JavaSparkContext spark =
        new JavaSparkContext(Executor.conf("io.compression.codec=zstd" + OURS))) {
      List<Long> bytes = new ArrayList<>();
      for (String mode : List.of("off", "auto")) {
        spark.setLocalProperty("spark.shuffle.rdma.mode", mode);
        JavaPairRDD<String, Integer> pages =
            spark
                .parallelize(IntStream.range(0, 20_000).boxed().toList(), 1)
                .mapToPair(visit -> new Tuple2<>("/pages/" + visit / 2, 1));
        assertThat(pages.reduceByKey(Integer::sum, 4).values().collect())
            .hasSize(10_000)
            .containsOnly(2);
        spark.sc().listenerBus().waitUntilEmpty();
        bytes.add(spark.sc().statusStore().lastStageAttempt(2 * bytes.size()).shuffleWriteBytes());
      }
      assertThat(bytes.get(1)).isBetween(1L, bytes.get(0) * 103 / 100);
    }
  }

  private static Map<String, Long> counts(SparkSession spark) {
    var sources = spark.sparkContext().env().metricsSystem().getSourcesByName("rdmaShuffle");
    return sources.isEmpty() ? Map.of() : ((RdmaMetrics) sources.head()).counts().byName();
  }
}
