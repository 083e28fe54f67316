package io.rdmashuffle.benchmarks.scale;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/** A Spark job that shuffles numbered records of 64 KiB, and checks every byte of them. */
record Records(int maps, int perMap) {
  private static final int RECORD_BYTES = 64 << 10;
  private static final int PARTITIONS = 16;
  private static final int MAX_RECORDS = 1 << 18;

  /** Record n is the stretch that starts at byte n: distinct, and cheap on an emulated CPU. */
  private static final byte[] NOISE = new byte[MAX_RECORDS + RECORD_BYTES];

  static {
    new Random(1).nextBytes(NOISE);
  }

  long sizeBytes() {
    return (long) maps * perMap * RECORD_BYTES;
  }

  /** Says whether every record arrived once, and intact. */
  boolean shuffle(JavaSparkContext spark) {
    int count = perMap;
    List<Integer> intact =
        spark
            .parallelize(IntStream.range(0, maps).boxed().toList(), maps)
            .flatMapToPair(
                map ->
                    IntStream.range(map * count, (map + 1) * count)
                        .mapToObj(Records::make)
                        .iterator())
            .partitionBy(new HashPartitioner(PARTITIONS))
            .map(record -> isIntact(record._1(), record._2()) ? record._1() : -1)
            .collect();
    return intact.stream()
        .sorted()
        .toList()
        .equals(IntStream.range(0, maps * count).boxed().toList());
  }

  private static Tuple2<Integer, byte[]> make(int number) {
    return new Tuple2<>(number, Arrays.copyOfRange(NOISE, number, number + RECORD_BYTES));
  }

  private static boolean isIntact(int number, byte[] bytes) {
    return Arrays.equals(bytes, 0, bytes.length, NOISE, number, number + RECORD_BYTES);
  }
}
