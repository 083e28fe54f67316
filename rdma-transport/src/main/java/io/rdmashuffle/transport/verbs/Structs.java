package io.rdmashuffle.transport.verbs;

/**
 * The struct members in use, as x86-64 and AArch64 lay them out. A test compares every size and
 * offset with the headers.
 */
final class Structs {
  // infiniband/verbs.h
  static final Struct DEVICE = new Struct("ibv_device", Struct.OPAQUE);
  static final Field DEVICE_TRANSPORT = DEVICE.field("transport_type", 20, 4);
  static final Field DEVICE_NAME = DEVICE.field("name", 24, 64);

  static final Struct CONTEXT = new Struct("ibv_context", Struct.OPAQUE);
  static final Field CONTEXT_DEVICE = CONTEXT.field("device", 0, 8);
  static final Field CONTEXT_POLL_CQ = CONTEXT.field("ops.poll_cq", 96, 8);
  static final Field CONTEXT_REQ_NOTIFY_CQ = CONTEXT.field("ops.req_notify_cq", 104, 8);
  static final Field CONTEXT_POST_SRQ_RECV = CONTEXT.field("ops.post_srq_recv", 168, 8);
  static final Field CONTEXT_POST_SEND = CONTEXT.field("ops.post_send", 208, 8);
  static final Field CONTEXT_POST_RECV = CONTEXT.field("ops.post_recv", 216, 8);
  static final Field CONTEXT_ASYNC_FD = CONTEXT.field("async_fd", 268, 4);
  // It follows a mutex, whose size differs.
  static final Field CONTEXT_ABI_COMPAT =
      CONTEXT.field("abi_compat", "aarch64".equals(System.getProperty("os.arch")) ? 328 : 320, 8);

  // It grows at its front, so offsets count from the ibv_context at its end.
  static final Struct EXTENDED = new Struct("verbs_context", Struct.OPAQUE);
  static final Field EXTENDED_CONTEXT =
      EXTENDED.field("context", 0, (int) CONTEXT_ABI_COMPAT.address(8));
  static final Field EXTENDED_SIZE = EXTENDED.field("sz", -8, 8);
  static final Field EXTENDED_QUERY_DEVICE = EXTENDED.field("query_device_ex", -104, 8);
  static final Field EXTENDED_ADVISE_MR = EXTENDED.field("advise_mr", -312, 8);

  static final Struct DEVICE_ATTR = new Struct("ibv_device_attr", 232);
  static final Field DEVICE_MAX_MR_SIZE = DEVICE_ATTR.field("max_mr_size", 80, 8);
  static final Field DEVICE_MAX_QP_WR = DEVICE_ATTR.field("max_qp_wr", 112, 4);
  static final Field DEVICE_MAX_CQE = DEVICE_ATTR.field("max_cqe", 132, 4);
  static final Field DEVICE_MAX_MR = DEVICE_ATTR.field("max_mr", 136, 4);
  static final Field DEVICE_MAX_RD_ATOM = DEVICE_ATTR.field("max_qp_rd_atom", 144, 4);
  static final Field DEVICE_MAX_INIT_RD_ATOM = DEVICE_ATTR.field("max_qp_init_rd_atom", 156, 4);
  static final Field DEVICE_MAX_SRQ = DEVICE_ATTR.field("max_srq", 212, 4);
  static final Field DEVICE_MAX_SRQ_WR = DEVICE_ATTR.field("max_srq_wr", 216, 4);

  static final Struct DEVICE_ATTR_EX = new Struct("ibv_device_attr_ex", 400);
  static final Field DEVICE_ODP = DEVICE_ATTR_EX.field("odp_caps.general_caps", 240, 8);
  static final Field DEVICE_ODP_RC =
      DEVICE_ATTR_EX.field("odp_caps.per_transport_caps.rc_odp_caps", 248, 4);

  static final Struct PORT_ATTR = new Struct("ibv_port_attr", 52);
  static final Field PORT_STATE = PORT_ATTR.field("state", 0, 4);
  static final Field PORT_MAX_MSG = PORT_ATTR.field("max_msg_sz", 20, 4);
  static final Field PORT_WIDTH = PORT_ATTR.field("active_width", 43, 1);
  static final Field PORT_SPEED = PORT_ATTR.field("active_speed", 44, 1);
  static final Field PORT_LINK_LAYER = PORT_ATTR.field("link_layer", 46, 1);

  static final Struct ASYNC_EVENT = new Struct("ibv_async_event", 16);
  static final Field ASYNC_ELEMENT = ASYNC_EVENT.field("element", 0, 8);
  static final Field ASYNC_TYPE = ASYNC_EVENT.field("event_type", 8, 4);

  static final Struct MR = new Struct("ibv_mr", Struct.OPAQUE);
  static final Field MR_LKEY = MR.field("lkey", 36, 4);
  static final Field MR_RKEY = MR.field("rkey", 40, 4);

  static final Struct COMP_CHANNEL = new Struct("ibv_comp_channel", Struct.OPAQUE);
  static final Field COMP_CHANNEL_FD = COMP_CHANNEL.field("fd", 8, 4);

  static final Struct WC = new Struct("ibv_wc", 48);
  static final Field WC_ID = WC.field("wr_id", 0, 8);
  static final Field WC_STATUS = WC.field("status", 8, 4);
  static final Field WC_OPCODE = WC.field("opcode", 12, 4);
  static final Field WC_BYTE_LEN = WC.field("byte_len", 20, 4);
  static final Field WC_IMMEDIATE = WC.field("imm_data", 24, 4);
  static final Field WC_QP_NUM = WC.field("qp_num", 28, 4);

  static final Struct SGE = new Struct("ibv_sge", 16);
  static final Field SGE_ADDRESS = SGE.field("addr", 0, 8);
  static final Field SGE_LENGTH = SGE.field("length", 8, 4);
  static final Field SGE_LKEY = SGE.field("lkey", 12, 4);

  static final Struct SEND_WR = new Struct("ibv_send_wr", 128);
  static final Field SEND_ID = SEND_WR.field("wr_id", 0, 8);
  static final Field SEND_NEXT = SEND_WR.field("next", 8, 8);
  static final Field SEND_SG_LIST = SEND_WR.field("sg_list", 16, 8);
  static final Field SEND_NUM_SGE = SEND_WR.field("num_sge", 24, 4);
  static final Field SEND_OPCODE = SEND_WR.field("opcode", 28, 4);
  static final Field SEND_FLAGS = SEND_WR.field("send_flags", 32, 4);
  static final Field SEND_IMMEDIATE = SEND_WR.field("imm_data", 36, 4);
  static final Field SEND_REMOTE_ADDRESS = SEND_WR.field("wr.rdma.remote_addr", 40, 8);
  static final Field SEND_RKEY = SEND_WR.field("wr.rdma.rkey", 48, 4);

  static final Struct RECV_WR = new Struct("ibv_recv_wr", 32);
  static final Field RECV_ID = RECV_WR.field("wr_id", 0, 8);
  static final Field RECV_SG_LIST = RECV_WR.field("sg_list", 16, 8);
  static final Field RECV_NUM_SGE = RECV_WR.field("num_sge", 24, 4);

  static final Struct SRQ_INIT = new Struct("ibv_srq_init_attr", 24);
  static final Field SRQ_INIT_MAX_WR = SRQ_INIT.field("attr.max_wr", 8, 4);
  static final Field SRQ_INIT_MAX_SGE = SRQ_INIT.field("attr.max_sge", 12, 4);

  static final Struct QP = new Struct("ibv_qp", Struct.OPAQUE);
  static final Field QP_CONTEXT = QP.field("context", 0, 8);
  static final Field QP_NUM = QP.field("qp_num", 52, 4);

  static final Struct QP_INIT = new Struct("ibv_qp_init_attr", 64);
  static final Field QP_INIT_SEND_CQ = QP_INIT.field("send_cq", 8, 8);
  static final Field QP_INIT_RECV_CQ = QP_INIT.field("recv_cq", 16, 8);
  static final Field QP_INIT_SRQ = QP_INIT.field("srq", 24, 8);
  static final Field QP_INIT_MAX_SEND_WR = QP_INIT.field("cap.max_send_wr", 32, 4);
  static final Field QP_INIT_MAX_RECV_WR = QP_INIT.field("cap.max_recv_wr", 36, 4);
  static final Field QP_INIT_MAX_SEND_SGE = QP_INIT.field("cap.max_send_sge", 40, 4);
  static final Field QP_INIT_MAX_RECV_SGE = QP_INIT.field("cap.max_recv_sge", 44, 4);
  static final Field QP_INIT_TYPE = QP_INIT.field("qp_type", 52, 4);

  static final Struct QP_ATTR = new Struct("ibv_qp_attr", 144);
  static final Field QP_STATE = QP_ATTR.field("qp_state", 0, 4);
  static final Field QP_MIN_RNR_TIMER = QP_ATTR.field("min_rnr_timer", 128, 1);

  // rdma/rdma_cma.h
  static final Struct CM_CHANNEL = new Struct("rdma_event_channel", Struct.OPAQUE);
  static final Field CM_CHANNEL_FD = CM_CHANNEL.field("fd", 0, 4);

  static final Struct CM_ID = new Struct("rdma_cm_id", Struct.OPAQUE);
  static final Field CM_ID_VERBS = CM_ID.field("verbs", 0, 8);
  static final Field CM_ID_QP = CM_ID.field("qp", 24, 8);
  static final Field CM_ID_PORT_NUM = CM_ID.field("port_num", 348, 1);

  static final Struct CM_EVENT = new Struct("rdma_cm_event", Struct.OPAQUE);
  static final Field CM_EVENT_ID = CM_EVENT.field("id", 0, 8);
  static final Field CM_EVENT_TYPE = CM_EVENT.field("event", 16, 4);
  static final Field CM_EVENT_STATUS = CM_EVENT.field("status", 20, 4);
  static final Field CM_EVENT_PARAM = CM_EVENT.field("param.conn", 24, 24);

  static final Struct CONN_PARAM = new Struct("rdma_conn_param", 24);
  static final Field CONN_DATA = CONN_PARAM.field("private_data", 0, 8);
  static final Field CONN_DATA_LENGTH = CONN_PARAM.field("private_data_len", 8, 1);
  static final Field CONN_RESPONDER_RESOURCES = CONN_PARAM.field("responder_resources", 9, 1);
  static final Field CONN_INITIATOR_DEPTH = CONN_PARAM.field("initiator_depth", 10, 1);
  static final Field CONN_RETRY_COUNT = CONN_PARAM.field("retry_count", 12, 1);
  static final Field CONN_RNR_RETRY_COUNT = CONN_PARAM.field("rnr_retry_count", 13, 1);

  // netinet/in.h
  static final Struct IN4 = new Struct("sockaddr_in", 16);
  static final Field IN4_FAMILY = IN4.field("sin_family", 0, 2);
  static final Field IN4_PORT = IN4.field("sin_port", 2, 2);
  static final Field IN4_ADDRESS = IN4.field("sin_addr", 4, 4);

  static final Struct IN6 = new Struct("sockaddr_in6", 28);
  static final Field IN6_FAMILY = IN6.field("sin6_family", 0, 2);
  static final Field IN6_PORT = IN6.field("sin6_port", 2, 2);
  static final Field IN6_ADDRESS = IN6.field("sin6_addr", 8, 16);

  // poll.h
  static final Struct POLLFD = new Struct("pollfd", 8);
  static final Field POLLFD_FD = POLLFD.field("fd", 0, 4);
  static final Field POLLFD_EVENTS = POLLFD.field("events", 4, 2);
  static final Field POLLFD_REVENTS = POLLFD.field("revents", 6, 2);

  private Structs() {}
}
