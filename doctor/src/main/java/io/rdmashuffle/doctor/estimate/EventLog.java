package io.rdmashuffle.doctor.estimate;

import java.nio.file.Path;
import java.util.List;

/**
 * One application's log.
 *
 * @param parts its files, oldest first
 * @param isOpen whether Spark was still writing it, so that its last line may be cut off
 */
record EventLog(Path path, List<Path> parts, boolean isOpen) {
  /** A file in an archive has only its own path for a name. */
  static String nameOf(Path file) {
    return file.getFileSystem().provider().getScheme().equals("jar")
        ? file.getFileSystem() + "!" + file
        : file.toString();
  }
}
