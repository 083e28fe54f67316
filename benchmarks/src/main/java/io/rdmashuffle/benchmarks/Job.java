package io.rdmashuffle.benchmarks;

import java.util.List;
import java.util.function.Supplier;

/**
 * One row of the jobs suite's table.
 *
 * @param aim the multiple of stock's speed that the plugin should reach, pinned and under lz4
 * @param queries prepares any input, untimed. The job's time is its queries' geometric mean
 */
record Job(String name, double aim, Supplier<List<Query>> queries) {
  /** The answer depends on all that the query shuffles. */
  record Query(String name, Supplier<Object> answer) {}

  static Job of(String name, double aim, Supplier<Object> answer) {
    return new Job(name, aim, () -> List.of(new Query(name, answer)));
  }
}
