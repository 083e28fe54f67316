package io.rdmashuffle.doctor.logs;

import java.nio.file.Path;
import java.util.List;

/**
 * One application's log.
 *
 * @param parts its files, oldest first
 * @param isOpen whether Spark was still writing it, so that its last line may be cut off
 * @param isCompacted whether the history server has dropped its earlier jobs
 */
public record EventLog(String name, List<Part> parts, boolean isOpen, boolean isCompacted) {
  /** A file, with the name that its owner knows it by: it may have come out of an archive. */
  public record Source(Path path, String name) {
    String fileName() {
      return name.substring(Math.max(name.lastIndexOf('/'), name.lastIndexOf('\\')) + 1);
    }

    /** With its last slash. */
    String folder() {
      return name.substring(0, name.length() - fileName().length());
    }
  }

  /** {@code missingBefore} parts should have come between the one before it, if any, and this. */
  public record Part(Source file, long missingBefore) {}
}
