package io.rdmashuffle.benchmarks;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.max;
import static org.apache.spark.sql.functions.udf;

import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;

/** Queries of one shuffle or two. Each makes its rows as it runs, which is timed with the rest. */
final class SqlJobs {
  static final int MAPS = 16;

  /** With four numbers and Spark's own fields, a row of 200 bytes. */
  private static final int TEXT_LENGTH = 152;

  private final SparkSession spark;
  private final double scale;

  SqlJobs(SparkSession spark, double scale) {
    this.spark = spark;
    this.scale = scale;
  }

  Object repartition(long rows, int maps, int partitions) {
    return digest(numbers(ids(rows, maps)).repartition(partitions, col("id")));
  }

  Object mergeJoin(long leftRows, long rightRows) {
    Dataset<Row> left =
        numbers(ids(leftRows, MAPS)).withColumn("id", col("id").mod(scaled(rightRows)));
    return digest(left.join(numbers(ids(rightRows, MAPS)).toDF("id", "x", "y", "z"), "id"));
  }

  /** Each row comes twice, from different maps, so only the shuffle can bring the two together. */
  Object distinct(long rows) {
    return digest(
        numbers(ids(rows, MAPS).withColumn("id", col("id").mod(scaled(rows / 2)))).distinct());
  }

  Object repartitionWide(long rows, int partitions) {
    return digest(wide(rows).repartition(partitions, col("id")));
  }

  /** The optimizer would drop a sort below an aggregate, so this one ends in an RDD. */
  Object sortWide(long rows) {
    return wide(rows)
        .sort("random")
        .selectExpr("random", "hash(*)")
        .javaRDD()
        .mapPartitions(
            sorted -> {
              long digest = 0;
              long previous = Long.MIN_VALUE;
              while (sorted.hasNext()) {
                Row row = sorted.next();
                if (row.getLong(0) < previous) {
                  throw new IllegalStateException("the sort's output is out of order");
                }
                previous = row.getLong(0);
                digest += row.getInt(1);
              }
              return List.of(digest).iterator();
            })
        .reduce(Long::sum);
  }

  Object groupWide(long rows) {
    return digest(wide(rows).groupBy(expr("random & 65535")).agg(count("*"), max("text")));
  }

  private Dataset<Row> wide(long rows) {
    UDF1<Long, String> text = seed -> Prose.excerpt(seed, TEXT_LENGTH);
    return numbers(ids(rows, MAPS))
        .withColumn("text", udf(text, DataTypes.StringType).apply(col("random")));
  }

  private Dataset<Row> ids(long rows, int maps) {
    return spark.range(0, scaled(rows), 1, maps).toDF();
  }

  private long scaled(long rows) {
    return (long) (scale * rows);
  }

  private static Dataset<Row> numbers(Dataset<Row> ids) {
    return ids.selectExpr(
        "id", "xxhash64(id) AS random", "id % 1000 AS category", "id / 4 AS amount");
  }

  /** Reads every column, or the optimizer would keep some out of the shuffle. */
  private static Object digest(Dataset<Row> rows) {
    return rows.selectExpr("count(*)", "sum(hash(*))").collectAsList();
  }
}
