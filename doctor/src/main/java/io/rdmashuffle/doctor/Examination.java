package io.rdmashuffle.doctor;

import io.rdmashuffle.transport.api.Settings;
import io.rdmashuffle.transport.api.Status;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The checks of one host and its shuffle folders. It serves peers until it is closed. */
final class Examination implements AutoCloseable {
  final List<Finding> findings = new ArrayList<>();

  private final List<SampleOutput> samples = new ArrayList<>();
  private final @Nullable Probe probe;

  Examination(Settings settings, List<Path> folders) {
    for (Path folder : folders) {
      try {
        samples.add(new SampleOutput(folder));
      } catch (IOException e) {
        findings.add(
            Finding.failure(
                "folder",
                "can't write to " + folder + " (" + e + ")",
                Fixes.anywhere(
                    "Let the executors' user write there, or name another shuffle folder.")));
      }
    }
    probe = samples.isEmpty() ? null : new Probe(settings, samples);
    if (probe != null) {
      findings.addAll(new HostChecks(Path.of("/"), probe.status()).run());
      if (probe.status() instanceof Status.Up up) {
        findings.addAll(probe.readFromSelf(up));
      }
    }
  }

  /** Empty unless RDMA is up. */
  Optional<PathTest> paths() {
    return probe != null && probe.status() instanceof Status.Up up
        ? Optional.of(new PathTest(probe, up))
        : Optional.empty();
  }

  @Override
  public void close() {
    if (probe != null) {
      probe.close();
    }
    // A later folder may lie in one that an earlier sample made.
    for (int i = samples.size() - 1; i >= 0; i--) {
      samples.get(i).close();
    }
  }
}
