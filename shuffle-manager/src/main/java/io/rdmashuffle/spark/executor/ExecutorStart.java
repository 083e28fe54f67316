package io.rdmashuffle.spark.executor;

import io.rdmashuffle.spark.compat.Loggers;
import io.rdmashuffle.spark.compat.SparkEnvs;
import io.rdmashuffle.spark.compat.SparkSettings;
import io.rdmashuffle.transport.Threads;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.slf4j.Logger;

/**
 * Starts an executor's side in the background. Until its manager is built, Spark 4.0 and 4.1 fail
 * any block request that reaches an executor, so the constructor must not take long.
 */
public final class ExecutorStart<S extends ExecutorSide> implements AutoCloseable {
  /** Spark's own patience with a driver, by default. */
  private static final long PATIENCE_NANOS = TimeUnit.MINUTES.toNanos(2);

  private static final Logger LOG = Loggers.of(ExecutorStart.class);

  private final CompletableFuture<Optional<S>> side = new CompletableFuture<>();
  private final long deadline = System.nanoTime() + PATIENCE_NANOS;
  private final AtomicBoolean overdue = new AtomicBoolean();

  public ExecutorStart(SparkConf conf, BiFunction<SparkEnv, SparkSettings, S> factory) {
    Supplier<SparkEnv> env = SparkEnvs.ofExecutor(conf);
    Threads.named("rdma-start")
        .newThread(
            () -> {
              try {
                side.complete(
                    SparkSettings.read(conf)
                        .flatMap(settings -> start(env.get(), settings, factory)));
              } catch (RuntimeException | Error e) {
                side.completeExceptionally(e);
              }
            })
        .start();
  }

  private static <S> Optional<S> start(
      SparkEnv env, SparkSettings settings, BiFunction<SparkEnv, SparkSettings, S> factory) {
    try {
      return Optional.of(factory.apply(env, settings));
    } catch (RuntimeException | LinkageError e) {
      if (settings.policy().required()) {
        throw e;
      }
      LOG.warn("RDMA is off on executor {}, using TCP: it could not start.", env.executorId(), e);
      return Optional.empty();
    }
  }

  /** For a task. Empty if it must use Spark's own shuffle; throws if a setting forbids going on. */
  public Optional<S> await() {
    try {
      Optional<S> started = side.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
      started.ifPresent(ExecutorSide::checkRequirement);
      return started;
    } catch (ExecutionException e) {
      throw new IllegalStateException(e.getCause());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("interrupted while RDMA was starting", e);
    } catch (TimeoutException e) {
      if (overdue.compareAndSet(false, true)) {
        LOG.warn(
            "RDMA is slow to start, so tasks use TCP, uncounted, until it has. Look at the thread"
                + " rdma-start in this executor's thread dump.");
      }
      return Optional.empty();
    }
  }

  /** Runs at once if the side has started, and else when it has. */
  public void whenStarted(Consumer<S> action) {
    var unused = side.thenAccept(started -> started.ifPresent(action));
  }

  @Override
  public void close() {
    whenStarted(ExecutorSide::close);
  }
}
