package io.rdmashuffle.spark.read;

import io.rdmashuffle.spark.fetch.ReaderFetches;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.FetchFailedException;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/** What every part of one reader works with. The metrics are only for the reading thread. */
record ReaderContext(
    SparkEnv env,
    TaskContext task,
    ReadSettings settings,
    ReaderFetches fetches,
    ShuffleReadMetricsReporter metrics) {
  /** Throws what Spark's reader would, if the task was killed or its thread interrupted. */
  void stopIfInterrupted() {
    task.killTaskIfInterrupted();
    if (Thread.interrupted()) {
      Platform.throwException(new InterruptedException());
    }
  }

  /**
   * Has Spark run the block's map task again, unless an interrupt is to blame. It never returns:
   * throw its result, for the compiler's sake. Only for the reading thread, since making the
   * exception already fails the task.
   *
   * @param message in the words of Spark's reader, for which tools look
   */
  Error fetchFailed(Address block, @Nullable String message, Throwable cause) {
    // Spark's client clears the thread's flag when it is interrupted while it connects.
    if (ExceptionUtils.indexOfType(cause, InterruptedException.class) >= 0) {
      Thread.currentThread().interrupt();
    }
    stopIfInterrupted();
    Platform.throwException(
        new FetchFailedException(
            block.server(),
            block.shuffleId(),
            block.mapId(),
            block.mapIndex(),
            block.start(),
            message,
            cause));
    return new AssertionError();
  }
}
