package io.rdmashuffle.transport.api;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Says where the engine keeps a map output. Called on the I/O threads. */
@FunctionalInterface
public interface MapOutputStore {
  /** For a process that serves nothing. */
  MapOutputStore EMPTY =
      (shuffleId, mapId) -> {
        throw new FileNotFoundException();
      };

  /** The files need not exist. */
  OutputFiles find(int shuffleId, long mapId) throws IOException;

  /**
   * One map output, which never changes once it is there.
   *
   * @param owner if set, the files are served only if they belong to this user
   */
  record OutputFiles(Path data, Path index, IndexFormat format, @Nullable String owner) {
    public OutputFiles(Path data, Path index) {
      this(data, index, IndexFormat.OFFSETS, null);
    }
  }
}
