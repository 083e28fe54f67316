package io.rdmashuffle.doctor.estimate;

import io.rdmashuffle.doctor.estimate.Event.Field;

/**
 * Sums over tasks.
 *
 * @param taskSeconds from each task's launch to its end
 * @param records written and read
 */
record Work(
    double taskSeconds,
    double writeSeconds,
    double waitSeconds,
    long bytesWritten,
    long bytesRead,
    long blocksRead,
    long records) {
  static final Work NONE = new Work(0, 0, 0, 0, 0, 0, 0);

  static Work of(Event task) {
    return new Work(
        Math.max(0, task.number(Field.FINISH_TIME) - task.number(Field.LAUNCH_TIME)) / 1e3,
        (double) task.number(Field.WRITE_NANOS) / 1e9,
        (double) task.number(Field.FETCH_WAIT_MILLIS) / 1e3,
        task.number(Field.BYTES_WRITTEN),
        task.number(Field.REMOTE_BYTES) + task.number(Field.LOCAL_BYTES),
        task.number(Field.REMOTE_BLOCKS) + task.number(Field.LOCAL_BLOCKS),
        task.number(Field.RECORDS_WRITTEN) + task.number(Field.RECORDS_READ));
  }

  Work plus(Work more) {
    return new Work(
        taskSeconds + more.taskSeconds,
        writeSeconds + more.writeSeconds,
        waitSeconds + more.waitSeconds,
        bytesWritten + more.bytesWritten,
        bytesRead + more.bytesRead,
        blocksRead + more.blocksRead,
        records + more.records);
  }

  /** What Spark itself measures of the shuffle. */
  double shuffleSeconds() {
    return writeSeconds + waitSeconds;
  }

  long meanBlockBytes() {
    return bytesRead / Math.max(1, blocksRead);
  }
}
