package io.rdmashuffle.doctor;

import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * Internal: a cluster's executors, each running a {@link Patient}. The Spark adapter supplies it.
 * Messages are arrays of strings, since Spark's RPC threads can't load our classes.
 */
public interface Fleet extends AutoCloseable {
  /** An executor, and its {@link Patient#report}. */
  @SuppressWarnings("ArrayRecordComponent")
  record Member(String id, String host, String[][] report) {}

  /** What an application submitted in the same way would have. */
  Map<String, String> settings();

  /** How many executors were asked for. */
  int wanted();

  /** Starts the executors, and returns those that have reported when no more come. */
  List<Member> gather(Duration patience) throws InterruptedException;

  /** Has one of them {@link Patient#measure} a path. No rows if it does not answer. */
  String[][] measure(String executorId, String[] endpoint) throws InterruptedException;

  @Override
  void close();
}
