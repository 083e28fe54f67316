package io.rdmashuffle.mapreduce.compat;

import io.rdmashuffle.transport.api.Releases;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.util.VersionInfo;

/** The Hadoop that this process runs. Before 3.4 its fetcher and handler can't be extended. */
public final class HadoopRelease {
  private HadoopRelease() {}

  /** Why we must leave everything to this Hadoop, if we must. */
  public static Optional<String> objection() {
    return new Releases("Hadoop", List.of("3.4", "3.5")).objectionTo(VersionInfo.getVersion());
  }
}
