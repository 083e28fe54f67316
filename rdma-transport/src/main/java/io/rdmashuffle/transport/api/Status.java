package io.rdmashuffle.transport.api;

/** Whether this process can use RDMA. */
public sealed interface Status {
  /**
   * It can.
   *
   * @param advice what would let it pin more
   */
  record Up(Endpoint endpoint, String device, long pinBudgetBytes, long poolBytes, String advice)
      implements Status {}

  /**
   * It can't.
   *
   * @param explanation the cause, then the fix
   */
  record Down(FallbackReason reason, String explanation) implements Status {}
}
