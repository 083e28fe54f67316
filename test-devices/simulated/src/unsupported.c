// rping is linked against these and won't load without them. Only `rping -q` calls any.
#include <errno.h>

#define UNSUPPORTED(name)                                                                                              \
    int name(void) {                                                                                                   \
        errno = ENOSYS;                                                                                                \
        return -1;                                                                                                     \
    }

UNSUPPORTED(rdma_establish)
UNSUPPORTED(rdma_init_qp_attr)
UNSUPPORTED(rdma_getaddrinfo)
UNSUPPORTED(rdma_freeaddrinfo)
UNSUPPORTED(rpoll)
