package io.rdmashuffle.spark.compat;

import io.rdmashuffle.transport.Threads;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;

/**
 * Finds the environment of a shuffle manager that is being built with that conf. Spark 3.5 builds
 * the manager first, and tells nobody when the rest is ready.
 */
public final class SparkEnvs {
  private static final Duration POLL = Duration.ofMillis(5);
  private static final Duration PATIENCE = Duration.ofMinutes(10);

  private SparkEnvs() {}

  public static CompletableFuture<SparkEnv> ofDriver(SparkConf conf) {
    return SparkRelease.is3()
        ? CompletableFuture.supplyAsync(
            () -> await(conf, env -> true),
            task -> Threads.named("rdma-start").newThread(task).start())
        : CompletableFuture.completedFuture(SparkEnv.get());
  }

  /** The supplier blocks until the executor's block manager has started. */
  public static Supplier<SparkEnv> ofExecutor(SparkConf conf) {
    SparkEnv current = SparkEnv.get();
    return () -> SparkRelease.is3() ? await(conf, SparkEnvs::hasBlockManager) : current;
  }

  /** Which of its two names comes first depends on whether there is a shuffle service. */
  private static boolean hasBlockManager(SparkEnv env) {
    return env.blockManager().blockManagerId() != null
        && env.blockManager().shuffleServerId() != null;
  }

  /** The current one may still be that of an earlier context in this JVM. */
  private static SparkEnv await(SparkConf conf, Predicate<SparkEnv> isReady) {
    for (long left = PATIENCE.dividedBy(POLL); left > 0; left--) {
      SparkEnv env = SparkEnv.get();
      if (env != null && env.conf().equals(conf) && isReady.test(env)) {
        return env;
      }
      LockSupport.parkNanos(POLL.toNanos());
    }
    throw new IllegalStateException(
        "Spark has not started in " + PATIENCE.toMinutes() + " minutes");
  }
}
