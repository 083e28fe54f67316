package io.rdmashuffle.spark.messages;

import java.io.IOException;

/** The driver or an executor, here or at the far end of Spark's RPC. */
public interface Recipient {
  /** Blocks, for at most Spark's RPC timeout. */
  Message ask(Message message) throws IOException;
}
