package io.rdmashuffle.transport.verbs;

/** C constants under their C names. A test compares each with the headers. */
final class Constants {
  // infiniband/verbs.h
  static final int IBV_ACCESS_LOCAL_WRITE = 1;
  static final int IBV_ACCESS_REMOTE_WRITE = 2;
  static final int IBV_ACCESS_REMOTE_READ = 4;
  static final int IBV_ACCESS_ON_DEMAND = 64;
  static final int IBV_ACCESS_RELAXED_ORDERING = 1 << 20;
  static final int IBV_ADVISE_MR_ADVICE_PREFETCH = 0;
  static final int IBV_EVENT_CQ_ERR = 0;
  static final int IBV_EVENT_QP_FATAL = 1;
  static final int IBV_EVENT_QP_REQ_ERR = 2;
  static final int IBV_EVENT_QP_ACCESS_ERR = 3;
  static final int IBV_EVENT_DEVICE_FATAL = 8;
  static final int IBV_EVENT_PORT_ERR = 10;
  static final int IBV_EVENT_SRQ_ERR = 14;
  static final int IBV_EVENT_QP_LAST_WQE_REACHED = 16;
  static final int IBV_LINK_LAYER_ETHERNET = 2;
  static final int IBV_ODP_SUPPORT = 1;
  static final int IBV_ODP_SUPPORT_READ = 8;
  static final int IBV_PORT_ACTIVE = 4;
  static final int IBV_QPS_ERR = 6;
  static final int IBV_QPT_RC = 2;
  static final int IBV_QP_STATE = 1;
  static final int IBV_QP_MIN_RNR_TIMER = 1 << 15;
  static final int IBV_SEND_SIGNALED = 2;
  static final int IBV_TRANSPORT_IWARP = 1;
  static final int IBV_WC_SUCCESS = 0;
  static final int IBV_WC_WR_FLUSH_ERR = 5;
  static final int IBV_WC_REM_ACCESS_ERR = 10;
  static final int IBV_WC_RETRY_EXC_ERR = 12;
  static final int IBV_WC_RECV_RDMA_WITH_IMM = 129;
  static final int IBV_WR_RDMA_WRITE = 0;
  static final int IBV_WR_RDMA_WRITE_WITH_IMM = 1;
  static final int IBV_WR_SEND = 2;
  static final int IBV_WR_RDMA_READ = 4;

  // rdma/rdma_cma.h
  static final int RDMA_CM_EVENT_ADDR_RESOLVED = 0;
  static final int RDMA_CM_EVENT_ADDR_ERROR = 1;
  static final int RDMA_CM_EVENT_ROUTE_RESOLVED = 2;
  static final int RDMA_CM_EVENT_ROUTE_ERROR = 3;
  static final int RDMA_CM_EVENT_CONNECT_REQUEST = 4;
  static final int RDMA_CM_EVENT_CONNECT_ERROR = 6;
  static final int RDMA_CM_EVENT_UNREACHABLE = 7;
  static final int RDMA_CM_EVENT_REJECTED = 8;
  static final int RDMA_CM_EVENT_ESTABLISHED = 9;
  static final int RDMA_CM_EVENT_DISCONNECTED = 10;
  static final int RDMA_CM_EVENT_DEVICE_REMOVAL = 11;
  static final int RDMA_CM_EVENT_ADDR_CHANGE = 14;
  static final int RDMA_OPTION_ID = 0;
  static final int RDMA_OPTION_ID_TOS = 0;
  static final int RDMA_OPTION_ID_ACK_TIMEOUT = 3;
  static final int RDMA_PS_TCP = 0x106;

  // errno.h
  static final int EPERM = 1;
  static final int EINTR = 4;
  static final int EAGAIN = 11;
  static final int ENOENT = 2;
  static final int ENOMEM = 12;
  static final int EFAULT = 14;
  static final int EADDRINUSE = 98;
  static final int EOVERFLOW = 75;
  static final int ECANCELED = 125;

  // fcntl.h, poll.h, unistd.h, sys/eventfd.h, sys/mman.h, sys/socket.h
  static final int F_SETFL = 4;
  static final int O_RDONLY = 0;
  static final int O_RDWR = 2;
  static final int O_NONBLOCK = 0x800;
  static final int O_CLOEXEC = 0x80000;
  static final int O_PATH = 0x200000;
  static final int POLLIN = 1;
  static final int RTLD_LAZY = 1;
  static final int _SC_PAGESIZE = 30;
  static final int EFD_NONBLOCK = 0x800;
  static final int EFD_CLOEXEC = 0x80000;
  static final int PROT_READ = 1;
  static final int PROT_WRITE = 2;
  static final int MADV_HUGEPAGE = 14;
  static final int MAP_SHARED = 1;
  static final int MAP_PRIVATE = 2;
  static final int MAP_ANONYMOUS = 0x20;
  static final int AF_INET = 2;
  static final int AF_INET6 = 10;

  private Constants() {}
}
