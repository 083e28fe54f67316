package io.rdmashuffle.spark.read;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import scala.Tuple2;
import scala.jdk.javaapi.CollectionConverters;

class SortedRunsTest {
  private static final Comparator<Tuple2<Integer, Integer>> BY_KEY =
      Comparator.comparing(Tuple2::_1);

  @ParameterizedTest
  @CsvSource({"1,16384", "1024,1024", "5000000,1"})
  void aRunIsBoundedAndEqualKeysKeepTheirOrder(int recordBytes, int runRecords) {
    SplittableRandom random = new SplittableRandom(recordBytes);
    List<Tuple2<Integer, Integer>> records =
        IntStream.range(0, 40_000).mapToObj(i -> new Tuple2<>(random.nextInt(50), i)).toList();
    AtomicLong bytesRead = new AtomicLong();
    SortedRuns<Integer, Integer> runs =
        new SortedRuns<>(
            CollectionConverters.asScala(
                records.stream().peek(record -> bytesRead.addAndGet(recordBytes)).iterator()),
            Comparator.naturalOrder(),
            bytesRead::get);

    List<Tuple2<Integer, Integer>> given = new ArrayList<>(List.of(runs.next()));
    assertThat(bytesRead).hasValue((long) runRecords * recordBytes);
    CollectionConverters.asJava(runs).forEachRemaining(given::add);

    assertThat(given.subList(0, runRecords)).isSortedAccordingTo(BY_KEY);
    assertThat(given.stream().sorted(BY_KEY).toList())
        .isEqualTo(records.stream().sorted(BY_KEY).toList());
  }
}
