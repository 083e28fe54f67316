package io.rdmashuffle.benchmarks;

import io.trino.tpch.CustomerGenerator;
import io.trino.tpch.Distributions;
import io.trino.tpch.LineItemGenerator;
import io.trino.tpch.OrderGenerator;
import io.trino.tpch.TextPool;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** The Spark jobs, and their input, which is cached so that making it is not timed. */
final class Jobs {
  static final String SMALL_BLOCKS = "small blocks";

  private static final int KEY_BYTES = 10;
  private static final int VALUE_BYTES = 90;

  // The hints stand for tables that are too large to broadcast.
  private static final String Q3 =
      """
      SELECT /*+ MERGE(customer, orders, lineitem) */
        l_orderkey, sum(l_cents * (100 - l_discount)) AS revenue, o_date, o_priority
      FROM customer, orders, lineitem
      WHERE c_segment = 'BUILDING' AND c_custkey = o_custkey AND l_orderkey = o_orderkey
        AND o_date < unix_date(DATE '1995-03-15') AND l_shipdate > unix_date(DATE '1995-03-15')
      GROUP BY l_orderkey, o_date, o_priority ORDER BY revenue DESC, o_date, l_orderkey LIMIT 10
      """;
  private static final String Q18 =
      """
      SELECT /*+ MERGE(customer, orders, lineitem) */
        c_name, c_custkey, o_orderkey, o_date, o_cents, sum(l_quantity)
      FROM customer, orders, lineitem
      WHERE o_orderkey IN (SELECT l_orderkey FROM lineitem GROUP BY l_orderkey HAVING sum(l_quantity) > 300)
        AND c_custkey = o_custkey AND o_orderkey = l_orderkey
      GROUP BY c_name, c_custkey, o_orderkey, o_date, o_cents ORDER BY o_cents DESC, o_date, o_orderkey LIMIT 100
      """;

  private Jobs() {}

  /** Each job returns something that depends on all that it shuffled. */
  static Map<String, Supplier<Object>> prepare(SparkSession spark, double scale) {
    int parts = 2 * spark.sparkContext().defaultParallelism();
    long records = (long) (scale * 500_000) / parts;
    table(
        spark, parts, "records", "key BINARY, value BINARY", part -> randomRecords(part, records));
    tpch(spark, parts, scale / 10);
    Map<String, Supplier<Object>> jobs = new LinkedHashMap<>();
    jobs.put("sort", () -> sort(spark));
    jobs.put(
        "group-by",
        () ->
            spark
                .sql(
                    "SELECT count(*), sum(n * hash(k, v)) FROM (SELECT substr(key, 1, 2) k,"
                        + " count(*) n, max(value) v FROM records GROUP BY k)")
                .collectAsList());
    jobs.put(
        "TPC-H Q3 and Q18",
        () -> List.of(spark.sql(Q3).collectAsList(), spark.sql(Q18).collectAsList()));
    int maps = Report.QUICK ? 40 : 400;
    jobs.put(
        SMALL_BLOCKS,
        () ->
            spark
                .range(0, maps * 250L * 10, 1, maps)
                .selectExpr("id", "xxhash64(id) AS value")
                .repartition(250)
                .selectExpr("count(*)", "bit_xor(id + value)")
                .collectAsList());
    return jobs;
  }

  private static long sort(SparkSession spark) {
    MapPartitionsFunction<Row, Long> checkOrder =
        rows -> {
          long digest = 0;
          byte[] previous = {};
          while (rows.hasNext()) {
            Row row = rows.next();
            byte[] key = (byte[]) row.get(0);
            if (Arrays.compareUnsigned(previous, key) > 0) {
              throw new IllegalStateException("the sort's output is out of order");
            }
            digest += (long) Arrays.hashCode(key) * Arrays.hashCode((byte[]) row.get(1));
            previous = key;
          }
          return List.of(digest).iterator();
        };
    return spark
        .table("records")
        .sort("key")
        .mapPartitions(checkOrder, Encoders.LONG())
        .collectAsList()
        .stream()
        .mapToLong(digest -> digest)
        .sum();
  }

  private static Iterator<Row> randomRecords(int part, long count) {
    SplittableRandom random = new SplittableRandom(part);
    return Stream.generate(
            () -> {
              byte[] key = new byte[KEY_BYTES];
              byte[] value = new byte[VALUE_BYTES];
              random.nextBytes(key);
              random.nextBytes(value);
              return RowFactory.create(key, value);
            })
        .limit(count)
        .iterator();
  }

  private static void tpch(SparkSession spark, int parts, double factor) {
    table(
        spark,
        parts,
        "customer",
        "c_custkey LONG, c_name STRING, c_segment STRING",
        part ->
            rows(
                new CustomerGenerator(factor, part, parts, Text.DISTRIBUTIONS, Text.POOL),
                c -> RowFactory.create(c.getCustomerKey(), c.getName(), c.getMarketSegment())));
    table(
        spark,
        parts,
        "orders",
        "o_orderkey LONG, o_custkey LONG, o_cents LONG, o_date INT, o_priority INT",
        part ->
            rows(
                new OrderGenerator(factor, part, parts, Text.DISTRIBUTIONS, Text.POOL),
                o ->
                    RowFactory.create(
                        o.getOrderKey(),
                        o.getCustomerKey(),
                        o.getTotalPriceInCents(),
                        o.getOrderDate(),
                        o.getShipPriority())));
    table(
        spark,
        parts,
        "lineitem",
        "l_orderkey LONG, l_quantity LONG, l_cents LONG, l_discount LONG, l_shipdate INT",
        part ->
            rows(
                new LineItemGenerator(factor, part, parts, Text.DISTRIBUTIONS, Text.POOL),
                l ->
                    RowFactory.create(
                        l.getOrderKey(),
                        l.getQuantity(),
                        l.getExtendedPriceInCents(),
                        l.getDiscountPercent(),
                        l.getShipDate())));
  }

  private static <T> Iterator<Row> rows(Iterable<T> entities, Function<T, Row> toRow) {
    return StreamSupport.stream(entities.spliterator(), false).map(toRow).iterator();
  }

  private static void table(
      SparkSession spark,
      int parts,
      String name,
      String columns,
      FlatMapFunction<Integer, Row> rowsOfPart) {
    Dataset<Row> table =
        spark.createDataFrame(
            JavaSparkContext.fromSparkContext(spark.sparkContext())
                .parallelize(IntStream.rangeClosed(1, parts).boxed().toList(), parts)
                .flatMap(rowsOfPart),
            StructType.fromDDL(columns));
    table.createOrReplaceTempView(name);
    table.cache().count();
  }

  /** No query reads a comment, so a small pool will do: the standard one takes 300 MB. */
  private static final class Text {
    static final Distributions DISTRIBUTIONS = Distributions.getDefaultDistributions();
    static final TextPool POOL = new TextPool(1 << 20, DISTRIBUTIONS);
  }
}
