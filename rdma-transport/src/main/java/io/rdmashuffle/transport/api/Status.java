package io.rdmashuffle.transport.api;

import java.io.Serializable;

/** Whether this process can use RDMA. */
public sealed interface Status extends Serializable {
  /** Whether it can't, and never will while this process runs. */
  default boolean isPermanent() {
    return this instanceof Down down
        && (down.reason() == FallbackReason.JAVA_VERSION
            || down.reason() == FallbackReason.NO_LIBRARY);
  }

  /**
   * It can.
   *
   * @param choice what the device is, and why it was chosen over any other
   * @param advice what to do if the memlock limit cuts its budget, or else empty
   */
  record Up(
      Endpoint endpoint,
      String device,
      String choice,
      long pinBudgetBytes,
      long poolBytes,
      String advice)
      implements Status {
    /** The choice and any advice, as sentences of a start-up line. */
    public String remarks() {
      return (choice + ". " + advice).strip();
    }
  }

  /**
   * It can't.
   *
   * @param explanation the cause, then the fix
   */
  record Down(FallbackReason reason, String explanation) implements Status {}
}
