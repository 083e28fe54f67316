package io.rdmashuffle.transport.api;

import java.io.IOException;
import java.nio.file.Path;

/** Says where the engine keeps a map output. Called on the I/O threads. */
@FunctionalInterface
public interface MapOutputStore {
  /** The files need not exist. */
  OutputFiles find(int shuffleId, long mapId) throws IOException;

  /**
   * One map output, which never changes once it is there.
   *
   * @param index big-endian longs: where each partition starts in the data, and where the last ends
   */
  record OutputFiles(Path data, Path index) {}
}
