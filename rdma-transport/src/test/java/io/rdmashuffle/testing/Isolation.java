package io.rdmashuffle.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.transport.ServiceEndpointCache;
import io.rdmashuffle.transport.api.Credentials;
import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.protocol.Location;
import io.rdmashuffle.transport.protocol.Refusal;
import io.rdmashuffle.transport.verbs.WorkRequests.Opcode;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Checks what keeps two applications of one shuffle service apart. */
public final class Isolation {
  private Isolation() {}

  /** An application, and where a service has admitted it. */
  public record Tenant(Credentials credentials, Endpoint endpoint) {
    public Tenant(Credentials credentials, byte[] answer) {
      this(
          credentials,
          new ServiceEndpointCache<String>(host -> answer).endpointOf("").orElseThrow());
    }

    RawPeer connectTo(Tenant other) throws IOException {
      return RawPeer.connect(other.endpoint, RawPeer.request(other.endpoint, credentials));
    }
  }

  /** The owner's map output in shuffle 0 must start with those bytes. */
  public static void check(Tenant owner, long mapId, ByteBuffer start, Tenant stranger)
      throws IOException {
    try (RawPeer own = owner.connectTo(owner);
        RawPeer atOwnDoor = stranger.connectTo(stranger);
        RawPeer atOthersDoor = stranger.connectTo(owner)) {
      assertThat(Refusal.decode(atOthersDoor.outcome.privateData())).contains(Refusal.APPLICATION);
      assertThat(atOwnDoor.locate(0, mapId).isExposed()).as("found by a stranger").isFalse();

      Location at = own.locate(0, mapId);
      int length = start.remaining();
      assertThat(atOwnDoor.post(Opcode.READ, length, at.address(), at.key()))
          .as("a stranger's READ")
          .isFalse();
      assertThat(atOwnDoor.buffer.slice(0, length)).isNotEqualTo(start);
      assertThat(own.post(Opcode.READ, length, at.address(), at.key()))
          .as("the same READ by the owner")
          .isTrue();
      assertThat(own.buffer.slice(0, length)).isEqualTo(start);
    }
  }
}
