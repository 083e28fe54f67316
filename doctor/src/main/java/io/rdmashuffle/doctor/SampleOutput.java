package io.rdmashuffle.doctor;

import io.rdmashuffle.transport.api.MapOutputStore;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** One small map output in a shuffle folder, which it makes if need be, as Spark would. */
final class SampleOutput implements AutoCloseable {
  /** One partition for latency and one for bandwidth, small enough for an 8 MiB memlock limit. */
  static final List<Integer> OFFSETS = List.of(0, 64, 64 + (1 << 20));

  static final int SMALL = 0;
  static final int LARGE = 1;
  private static final byte[] BYTES = content();
  static final ByteBuffer CONTENT = ByteBuffer.wrap(BYTES);

  final Path folder;
  final MapOutputStore.OutputFiles files;

  /** Innermost first. A folder that root had made and left would shut the executors out. */
  private final List<File> made = new ArrayList<>();

  SampleOutput(Path folder) throws IOException {
    this.folder = folder;
    List<Path> missing = new ArrayList<>();
    for (Path each = folder.toAbsolutePath();
        each != null && !Files.exists(each, LinkOption.NOFOLLOW_LINKS);
        each = each.getParent()) {
      missing.add(0, each);
    }
    missing.forEach(this::own);
    try {
      Files.createDirectories(folder);
      ByteBuffer index = ByteBuffer.allocate(OFFSETS.size() * Long.BYTES);
      OFFSETS.forEach(index::putLong);
      files = new MapOutputStore.OutputFiles(write(".data", BYTES), write(".index", index.array()));
    } catch (IOException e) {
      close();
      throw e;
    }
  }

  private Path write(String suffix, byte[] bytes) throws IOException {
    Path file = Files.createTempFile(folder, "rdma-doctor", suffix);
    own(file);
    return Files.write(file, bytes);
  }

  private void own(Path path) {
    made.add(0, path.toFile());
    path.toFile().deleteOnExit();
  }

  private static byte[] content() {
    byte[] bytes = new byte[OFFSETS.get(LARGE + 1)];
    // Random's sequence is specified, so two hosts agree on it.
    new Random(0).nextBytes(bytes);
    return bytes;
  }

  /** A folder that someone else has used since stays. */
  @Override
  public void close() {
    made.forEach(File::delete);
  }
}
