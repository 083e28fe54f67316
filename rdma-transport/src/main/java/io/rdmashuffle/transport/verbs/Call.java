package io.rdmashuffle.transport.verbs;

import static io.rdmashuffle.transport.verbs.Constants.EAGAIN;
import static io.rdmashuffle.transport.verbs.Constants.EINTR;

import java.util.Arrays;
import java.util.EnumSet;
import java.util.Locale;
import java.util.function.LongPredicate;

/** The exported C functions in use, and the one place where their failures become exceptions. */
enum Call {
  IBV_ACK_ASYNC_EVENT,
  IBV_ACK_CQ_EVENTS,
  IBV_ALLOC_PD,
  IBV_CREATE_COMP_CHANNEL,
  IBV_CREATE_CQ,
  IBV_CREATE_SRQ,
  IBV_DEALLOC_PD,
  IBV_DEREG_MR,
  IBV_DESTROY_COMP_CHANNEL,
  IBV_DESTROY_CQ,
  IBV_DESTROY_SRQ,
  IBV_EVENT_TYPE_STR,
  IBV_GET_ASYNC_EVENT,
  IBV_GET_CQ_EVENT,
  IBV_MODIFY_QP,
  IBV_QUERY_DEVICE,
  IBV_QUERY_PORT,
  IBV_REG_MR_IOVA2,
  IBV_WC_STATUS_STR,
  RDMA_ACCEPT,
  RDMA_ACK_CM_EVENT,
  RDMA_BIND_ADDR,
  RDMA_CONNECT,
  RDMA_CREATE_EVENT_CHANNEL,
  RDMA_CREATE_ID,
  RDMA_CREATE_QP,
  RDMA_DESTROY_EVENT_CHANNEL,
  RDMA_DESTROY_ID,
  RDMA_DESTROY_QP,
  RDMA_DISCONNECT,
  RDMA_EVENT_STR,
  RDMA_GET_CM_EVENT,
  RDMA_GET_SRC_PORT,
  RDMA_LISTEN,
  RDMA_REJECT,
  RDMA_RESOLVE_ADDR,
  RDMA_RESOLVE_ROUTE,
  RDMA_SET_OPTION,
  CALLOC,
  CLOSE,
  DLOPEN,
  DLSYM,
  EVENTFD,
  EVENTFD_READ,
  EVENTFD_WRITE,
  FCNTL,
  FREE,
  MADVISE,
  MMAP,
  MUNMAP,
  OPEN,
  POLL,
  STRERROR,
  SYSCONF;

  private static final int ATTEMPTS = 3;

  @SuppressWarnings("ImmutableEnumChecker") // Set once, as its library is loaded.
  private volatile long address;

  static {
    inLibc().forEach(call -> call.bind(Jvm.FOREIGN.systemFunction(call.symbol())));
  }

  void bind(long address) {
    this.address = address;
  }

  private long address() {
    if (address == 0) {
      throw new IllegalStateException("the libraries are not loaded");
    }
    return address;
  }

  static VerbsException failure(String function, int errno) {
    return new VerbsException(function + " failed: " + STRERROR.text(errno), errno);
  }

  String symbol() {
    return name().toLowerCase(Locale.ROOT);
  }

  static EnumSet<Call> inLibc() {
    return EnumSet.range(CALLOC, SYSCONF);
  }

  /** For a function that can't fail, or whose failure changes nothing for the caller. */
  long invoke(long... arguments) {
    long[] words = Arrays.copyOf(arguments, 6);
    return Jvm.FOREIGN.call(address(), words[0], words[1], words[2], words[3], words[4], words[5]);
  }

  /** As that, without the array, which Java 17 would allocate at each of the loop's wake-ups. */
  long invoke(long first, long second) {
    return Jvm.FOREIGN.call(address(), first, second, 0);
  }

  /** For a function that returns a constant string. */
  String text(int code) {
    return Memory.getString(invoke(code));
  }

  /** For a function that fails with NULL or MAP_FAILED, and errno. */
  long pointer(long... arguments) throws VerbsException {
    return unless(result -> result == 0 || result == -1, arguments);
  }

  /** For a function that fails with -1 and errno. */
  int checked(long... arguments) throws VerbsException {
    return (int) unless(result -> (int) result < 0, arguments);
  }

  /** Callers branch on errno, so a call is made again if that may hide the true one. */
  private long unless(LongPredicate failed, long... arguments) throws VerbsException {
    for (int attempt = 1; ; attempt++) {
      long result = invoke(arguments);
      if (!failed.test(result)) {
        return result;
      }
      int errno = Jvm.FOREIGN.errno();
      if (attempt == ATTEMPTS || !saysTryAgain(errno)) {
        throw failure(symbol(), errno);
      }
    }
  }

  private static boolean saysTryAgain(int errno) {
    return errno == EAGAIN || errno == EINTR;
  }

  /** As {@link #checked}, on a descriptor that may have nothing to give yet. */
  boolean ready(long first, long second) throws VerbsException {
    return ready(first, second, 0);
  }

  boolean ready(long first, long second, long third) throws VerbsException {
    if ((int) Jvm.FOREIGN.call(address(), first, second, third) >= 0) {
      return true;
    }
    int errno = Jvm.FOREIGN.errno();
    if (saysTryAgain(errno)) {
      return false;
    }
    throw failure(symbol(), errno);
  }

  /** For a function that returns its error number. */
  void status(long... arguments) throws VerbsException {
    int error = (int) invoke(arguments);
    if (error != 0) {
      throw failure(symbol(), error < 0 ? Jvm.FOREIGN.errno() : error);
    }
  }

  /** Frees an object, and says whether that worked. On a removed device it may never. */
  boolean release(long object) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      if ((int) invoke(object) == 0) {
        return true;
      }
    }
    return false;
  }
}
