package io.rdmashuffle.doctor.estimate;

import io.rdmashuffle.doctor.logs.Event;
import io.rdmashuffle.doctor.logs.Event.Field;

/**
 * Sums over tasks.
 *
 * @param taskSeconds from each task's launch to its end
 * @param cpuSeconds of the tasks' own threads
 */
record Work(
    double taskSeconds,
    double cpuSeconds,
    double writeSeconds,
    double waitSeconds,
    long bytesWritten,
    long bytesRead,
    long blocksRead,
    long remoteBlocks,
    long recordsWritten,
    long recordsRead) {
  static final Work NONE = of(Event.NONE);

  static Work of(Event task) {
    return new Work(
        Math.max(0, task.number(Field.FINISH_TIME) - task.number(Field.LAUNCH_TIME)) / 1e3,
        (double) task.number(Field.CPU_NANOS) / 1e9,
        (double) task.number(Field.WRITE_NANOS) / 1e9,
        (double) task.number(Field.FETCH_WAIT_MILLIS) / 1e3,
        task.number(Field.BYTES_WRITTEN),
        task.number(Field.REMOTE_BYTES) + task.number(Field.LOCAL_BYTES),
        task.number(Field.REMOTE_BLOCKS) + task.number(Field.LOCAL_BLOCKS),
        task.number(Field.REMOTE_BLOCKS),
        task.number(Field.RECORDS_WRITTEN),
        task.number(Field.RECORDS_READ));
  }

  Work plus(Work more) {
    return new Work(
        taskSeconds + more.taskSeconds,
        cpuSeconds + more.cpuSeconds,
        writeSeconds + more.writeSeconds,
        waitSeconds + more.waitSeconds,
        bytesWritten + more.bytesWritten,
        bytesRead + more.bytesRead,
        blocksRead + more.blocksRead,
        remoteBlocks + more.remoteBlocks,
        recordsWritten + more.recordsWritten,
        recordsRead + more.recordsRead);
  }

  long records() {
    return recordsWritten + recordsRead;
  }

  boolean shuffles() {
    return bytesWritten + bytesRead > 0;
  }

  /** What Spark itself measures of the shuffle. */
  double shuffleSeconds() {
    return writeSeconds + waitSeconds;
  }

  long meanBlockBytes() {
    return bytesRead / Math.max(1, blocksRead);
  }
}
