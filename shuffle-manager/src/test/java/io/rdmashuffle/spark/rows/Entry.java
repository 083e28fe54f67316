package io.rdmashuffle.spark.rows;

import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** A record, and the partition that it goes to. */
record Entry(int partition, ByteBuffer bytes) {
  /** In turn at random: noise, or mostly zeros, as a row of nulls is. Sizes are whole words. */
  static Entry random(SplittableRandom random, int partitions, int words) {
    byte[] bytes = new byte[Long.BYTES * words];
    if (random.nextBoolean()) {
      random.nextBytes(bytes);
    } else if (words > 0) {
      bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
    }
    return new Entry(random.nextInt(partitions), ByteBuffer.wrap(bytes));
  }

  static List<Entry> list(long seed, int count, int partitions, int words) {
    SplittableRandom random = new SplittableRandom(seed);
    return Stream.generate(() -> random(random, partitions, words)).limit(count).toList();
  }

  /** What a reader of those partitions of one map must give. */
  static List<ByteBuffer> expected(List<Entry> entries, int start, int end) {
    return entries.stream()
        .filter(entry -> entry.partition() >= start && entry.partition() < end)
        .sorted(Comparator.comparingInt(Entry::partition))
        .map(Entry::bytes)
        .toList();
  }
}
