// Names of statuses and events.
#include "host.h"

const char *ibv_wc_status_str(enum ibv_wc_status status) {
    static const char *const names[] = {
        [IBV_WC_SUCCESS] = "success",
        [IBV_WC_LOC_LEN_ERR] = "local length error",
        [IBV_WC_LOC_QP_OP_ERR] = "local QP operation error",
        [IBV_WC_LOC_EEC_OP_ERR] = "local EE context operation error",
        [IBV_WC_LOC_PROT_ERR] = "local protection error",
        [IBV_WC_WR_FLUSH_ERR] = "Work Request Flushed Error",
        [IBV_WC_MW_BIND_ERR] = "memory management operation error",
        [IBV_WC_BAD_RESP_ERR] = "bad response error",
        [IBV_WC_LOC_ACCESS_ERR] = "local access error",
        [IBV_WC_REM_INV_REQ_ERR] = "remote invalid request error",
        [IBV_WC_REM_ACCESS_ERR] = "remote access error",
        [IBV_WC_REM_OP_ERR] = "remote operation error",
        [IBV_WC_RETRY_EXC_ERR] = "transport retry counter exceeded",
        [IBV_WC_RNR_RETRY_EXC_ERR] = "RNR retry counter exceeded",
        [IBV_WC_LOC_RDD_VIOL_ERR] = "local RDD violation error",
        [IBV_WC_REM_INV_RD_REQ_ERR] = "remote invalid RD request",
        [IBV_WC_REM_ABORT_ERR] = "aborted error",
        [IBV_WC_INV_EECN_ERR] = "invalid EE context number",
        [IBV_WC_INV_EEC_STATE_ERR] = "invalid EE context state",
        [IBV_WC_FATAL_ERR] = "fatal error",
        [IBV_WC_RESP_TIMEOUT_ERR] = "response timeout error",
        [IBV_WC_GENERAL_ERR] = "general error",
        [IBV_WC_TM_ERR] = "TM error",
        [IBV_WC_TM_RNDV_INCOMPLETE] = "TM software rendezvous",
    };
    return status < LENGTH(names) ? names[status] : "unknown";
}

#define EVENT(name) [RDMA_CM_EVENT_##name] = "RDMA_CM_EVENT_" #name

const char *rdma_event_str(enum rdma_cm_event_type event) {
    static const char *const names[] = {
        EVENT(ADDR_RESOLVED),   EVENT(ADDR_ERROR),       EVENT(ROUTE_RESOLVED), EVENT(ROUTE_ERROR),
        EVENT(CONNECT_REQUEST), EVENT(CONNECT_RESPONSE), EVENT(CONNECT_ERROR),  EVENT(UNREACHABLE),
        EVENT(REJECTED),        EVENT(ESTABLISHED),      EVENT(DISCONNECTED),   EVENT(DEVICE_REMOVAL),
        EVENT(MULTICAST_JOIN),  EVENT(MULTICAST_ERROR),  EVENT(ADDR_CHANGE),    EVENT(TIMEWAIT_EXIT),
    };
    return event < LENGTH(names) ? names[event] : "UNKNOWN EVENT";
}

// Only a fatal event's name ever reaches a message.
const char *ibv_event_type_str(enum ibv_event_type event) {
    return event == IBV_EVENT_DEVICE_FATAL ? "local catastrophic error" : "asynchronous event";
}
