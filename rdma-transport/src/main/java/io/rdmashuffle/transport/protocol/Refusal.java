package io.rdmashuffle.transport.protocol;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.Stream;

/** Why a connect request was rejected. On the wire: the magic (4 bytes), then the code (1). */
public enum Refusal {
  MALFORMED(1, "it is no RDMA Shuffle request"),
  VERSION(2, "the peer runs a release with another wire protocol"),
  APPLICATION(3, "the peer belongs to another application"),
  SECRET(4, "the secret is wrong, or the peer has restarted"),
  REPLAY(5, "the request was seen before");

  /** "RDMS", which begins all of our private data. */
  static final int MAGIC = 0x52444d53;

  private final int code;
  private final String meaning;

  Refusal(int code, String meaning) {
    this.code = code;
    this.meaning = meaning;
  }

  public String meaning() {
    return meaning;
  }

  public byte[] encode() {
    return ByteBuffer.allocate(5).putInt(MAGIC).put((byte) code).array();
  }

  /** Empty if the rejection came from the peer's kernel, as when nothing listens. */
  public static Optional<Refusal> decode(byte[] bytes) {
    return Stream.of(values())
        .filter(refusal -> Arrays.equals(refusal.encode(), Arrays.copyOf(bytes, 5)))
        .findFirst();
  }
}
