package io.rdmashuffle.transport.verbs;

import static io.rdmashuffle.transport.verbs.Constants.IBV_QP_MIN_RNR_TIMER;
import static io.rdmashuffle.transport.verbs.Structs.QP_ATTR;
import static io.rdmashuffle.transport.verbs.Structs.QP_INIT;
import static io.rdmashuffle.transport.verbs.Structs.QP_INIT_MAX_RECV_WR;
import static io.rdmashuffle.transport.verbs.Structs.QP_INIT_MAX_SEND_WR;
import static io.rdmashuffle.transport.verbs.Structs.QP_MIN_RNR_TIMER;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Asks the device what a QP was given. */
public final class QueuePairQuery {
  static final int EOPNOTSUPP = 95;
  static final int IBV_QP_AV = 1 << 7;
  static final int IBV_QP_TIMEOUT = 1 << 9;
  static final int IBV_QP_RETRY_CNT = 1 << 10;
  static final int IBV_QP_RNR_RETRY = 1 << 11;
  static final int IBV_QP_MAX_QP_RD_ATOMIC = 1 << 13;
  static final int IBV_QP_MAX_DEST_RD_ATOMIC = 1 << 17;
  static final int IBV_QP_CAP = 1 << 19;
  static final Struct SRQ_ATTR = new Struct("ibv_srq_attr", 12);
  static final Field SRQ_MAX_WR = SRQ_ATTR.field("max_wr", 0, 4);
  static final Field QP_TRAFFIC_CLASS = QP_ATTR.field("ah_attr.grh.traffic_class", 78, 1);
  static final Field QP_MAX_RD_ATOMIC = QP_ATTR.field("max_rd_atomic", 126, 1);
  static final Field QP_MAX_DEST_RD_ATOMIC = QP_ATTR.field("max_dest_rd_atomic", 127, 1);
  static final Field QP_TIMEOUT = QP_ATTR.field("timeout", 130, 1);
  static final Field QP_RETRY_COUNT = QP_ATTR.field("retry_cnt", 131, 1);
  static final Field QP_RNR_RETRY = QP_ATTR.field("rnr_retry", 132, 1);

  private QueuePairQuery() {}

  /** Under the names that verbs.h uses. Empty on a device that can't say, such as MANA. */
  public static Optional<Map<String, Integer>> of(QueuePair queuePair, SharedReceiveQueue shared)
      throws IOException {
    try (Scratch scratch = new Scratch()) {
      long attributes = scratch.allocate(QP_ATTR);
      long initial = scratch.allocate(QP_INIT);
      int mask =
          IBV_QP_AV
              | IBV_QP_TIMEOUT
              | IBV_QP_RETRY_CNT
              | IBV_QP_RNR_RETRY
              | IBV_QP_CAP
              | IBV_QP_MIN_RNR_TIMER
              | IBV_QP_MAX_QP_RD_ATOMIC
              | IBV_QP_MAX_DEST_RD_ATOMIC;
      int error = call("ibv_query_qp", scratch, queuePair.address, attributes, mask, initial);
      if (error == EOPNOTSUPP) {
        return Optional.empty();
      }
      assertThat(error).isZero();
      Map<String, Integer> values = new TreeMap<>();
      Stream.of(
              QP_RETRY_COUNT,
              QP_RNR_RETRY,
              QP_TIMEOUT,
              QP_MIN_RNR_TIMER,
              QP_TRAFFIC_CLASS,
              QP_MAX_RD_ATOMIC,
              QP_MAX_DEST_RD_ATOMIC)
          .forEach(field -> values.put(field.path(), field.getInt(attributes)));
      Stream.of(QP_INIT_MAX_SEND_WR, QP_INIT_MAX_RECV_WR)
          .forEach(field -> values.put(field.path(), field.getInt(initial)));
      if (shared != null) {
        long ofShared = scratch.allocate(SRQ_ATTR);
        assertThat(call("ibv_query_srq", scratch, shared.address, ofShared, 0, 0)).isZero();
        values.put(QP_INIT_MAX_RECV_WR.path(), SRQ_MAX_WR.getInt(ofShared));
      }
      return Optional.of(values);
    }
  }

  private static int call(
      String name, Scratch scratch, long first, long second, long third, long fourth)
      throws IOException {
    long function =
        Call.DLSYM.invoke(
            Libraries.open("libibverbs.so.1", scratch), scratch.copyOf(name.getBytes(UTF_8)));
    return (int) Jvm.FOREIGN.call(function, first, second, third, fourth, 0, 0);
  }
}
