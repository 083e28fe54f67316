package io.rdmashuffle.spark.executor;

import io.rdmashuffle.spark.compat.SparkEnvs;
import io.rdmashuffle.spark.compat.SparkSettings;
import io.rdmashuffle.transport.Threads;
import io.rdmashuffle.transport.api.Resources;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.slf4j.LoggerFactory;

/**
 * Builds an executor's side on a thread of its own, since Spark 3.5 makes the shuffle manager
 * before the environment that the side needs. If building fails, all that it had opened is closed.
 */
public final class ExecutorStart<S> implements AutoCloseable {
  /** Builds a side without waiting for anything. */
  public interface Factory<S> {
    S open(SparkEnv env, SparkSettings settings, Resources opened);
  }

  private record Opened<S>(S side, Resources resources) {}

  private final CompletableFuture<Optional<Opened<S>>> opened;

  public ExecutorStart(SparkConf conf, Factory<S> factory) {
    Supplier<SparkEnv> env = SparkEnvs.ofExecutor(conf);
    opened =
        CompletableFuture.supplyAsync(
            () -> SparkSettings.read(conf).flatMap(settings -> open(env.get(), settings, factory)),
            task -> Threads.named("rdma-start").newThread(task).start());
  }

  private static <S> Optional<Opened<S>> open(
      SparkEnv env, SparkSettings settings, Factory<S> factory) {
    try (Resources resources = new Resources()) {
      return Optional.of(
          new Opened<>(factory.open(env, settings, resources), resources.handOver()));
    } catch (RuntimeException | LinkageError e) {
      if (settings.policy().required()) {
        throw e;
      }
      LoggerFactory.getLogger(ExecutorStart.class)
          .warn("RDMA is off on executor {}, using TCP: it could not start.", env.executorId(), e);
      return Optional.empty();
    }
  }

  /** For a task. Empty if it must use Spark's own shuffle; throws if a setting forbids going on. */
  public Optional<S> get() {
    return opened.join().map(Opened::side);
  }

  /** Runs at once if the side has been built, and else when it has. */
  public void whenBuilt(Consumer<S> action) {
    var unused = opened.thenAccept(built -> built.map(Opened::side).ifPresent(action));
  }

  @Override
  public void close() {
    var unused =
        opened.thenAccept(built -> built.map(Opened::resources).ifPresent(Resources::close));
  }
}
