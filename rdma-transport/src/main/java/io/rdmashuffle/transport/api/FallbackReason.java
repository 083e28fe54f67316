package io.rdmashuffle.transport.api;

/** Why bytes went over TCP. The labels are metric names, so they never change. */
public enum FallbackReason {
  JAVA_VERSION("javaVersion"),
  NO_LIBRARY("noLibrary"),
  NO_DEVICE("noDevice"),
  MEMLOCK("memlock"),
  ENCRYPTION("encryption"),
  OLD_FETCH_PROTOCOL("oldFetchProtocol"),
  PEER_WITHOUT_RDMA("peerWithoutRdma"),
  REFUSED("refused"),
  CONNECT_FAILED("connectFailed"),
  CONNECTION_LOST("connectionLost"),
  TIMEOUT("timeout"),
  BREAKER_OPEN("breakerOpen"),
  NOT_SERVED("notServed"),
  LOCAL_ERROR("localError"),
  REPEATED_REQUEST("repeatedRequest"),
  VERIFY_MISMATCH("verifyMismatch");

  private final String label;

  FallbackReason(String label) {
    this.label = label;
  }

  public String label() {
    return label;
  }
}
