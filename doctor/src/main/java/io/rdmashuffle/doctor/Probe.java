package io.rdmashuffle.doctor;

import io.rdmashuffle.transport.RdmaTransport;
import io.rdmashuffle.transport.api.Credentials;
import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.Host;
import io.rdmashuffle.transport.api.Settings;
import io.rdmashuffle.transport.api.Status;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A real transport, serving each sample as a shuffle of its own. Peers read the first. */
final class Probe implements AutoCloseable {
  /** It guards nothing: all that a peer can read is the test pattern. */
  private static final Credentials CREDENTIALS = new Credentials("doctor", new byte[1]);

  private final BlockReader reader = new BlockReader();
  private final List<SampleOutput> samples;
  private final RdmaTransport transport;

  Probe(Settings settings, List<SampleOutput> samples) {
    this.samples = samples;
    transport =
        RdmaTransport.start(
            settings,
            new Host(ownAddress(), 128 << 20, 1),
            CREDENTIALS,
            (shuffleId, mapId) -> samples.get(shuffleId).files,
            reader);
  }

  Status status() {
    return transport.status();
  }

  /** Says whether any of it was pushed. */
  boolean fetch(Endpoint server, int partition, int times) throws IOException {
    return reader.fetch(transport, server, 0, partition, times);
  }

  /** Each folder may be on another kind of file system. */
  List<Finding> readFromSelf(Status.Up up) {
    List<Finding> findings = new ArrayList<>();
    // The first goes last and stays pinned, since a tight memlock limit holds few.
    for (int sample = samples.size() - 1; sample >= 0; sample--) {
      findings.add(0, readFromSelf(up, sample));
      if (sample > 0) {
        transport.remove(sample);
      }
    }
    return findings;
  }

  private Finding readFromSelf(Status.Up up, int sample) {
    Path folder = samples.get(sample).folder;
    try {
      return reader.fetch(transport, up.endpoint(), sample, SampleOutput.LARGE, 1)
          ? Finding.warning(
              "read",
              "a file in " + folder + " could not be pinned, so it was pushed",
              Fixes.anywhere(
                  "Check the memlock limit and maxPinnedMemory, and keep shuffle files on a local"
                      + " file system without DAX."))
          : Finding.ok("read", "registered a file in " + folder + ", and read it back over RDMA");
    } catch (IOException e) {
      return Finding.failure(
          "read",
          String.valueOf(e.getMessage()),
          Fixes.anywhere(
              "Try the device with rping, and look in dmesg. On siw, set"
                  + " spark.shuffle.rdma.maxPinnedMemory=0."));
    }
  }

  /** The one that Spark would bind to. */
  private static InetAddress ownAddress() {
    try {
      String chosen = System.getenv("SPARK_LOCAL_IP");
      return chosen == null ? InetAddress.getLocalHost() : InetAddress.getByName(chosen);
    } catch (UnknownHostException e) {
      return InetAddress.getLoopbackAddress();
    }
  }

  @Override
  public void close() {
    transport.close();
  }
}
