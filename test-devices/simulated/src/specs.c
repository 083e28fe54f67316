#include "specs.h"
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <rdma/rdma_cma.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_DELAY_MS = 200, MAX_ERRNO = 4095 };

// clang-format off
#define CALL(name, error) {"call=" #name, FAILED_CALL, error}
#define CM(event) {"cm=" #event, WRONG_CM_EVENT, RDMA_CM_EVENT_##event}
#define STATUS(status) {"completion=" #status, FAILED_COMPLETION, IBV_WC_##status}

static const struct kind {
    const char *spec;
    enum fault fault;
    int value;
} kinds[] = {
    CALL(ibv_get_device_list, ENOSYS), CALL(ibv_open_device, EACCES), CALL(ibv_query_device, EIO),
    CALL(ibv_query_device_ex, EIO), CALL(ibv_query_port, EIO), CALL(ibv_query_gid, EIO), CALL(ibv_get_async_event, EIO),
    CALL(ibv_alloc_pd, ENOMEM), CALL(ibv_dealloc_pd, EIO), CALL(ibv_reg_mr_iova2, ENOMEM), CALL(ibv_dereg_mr, EIO),
    CALL(ibv_advise_mr, EIO), CALL(ibv_create_comp_channel, EMFILE), CALL(ibv_destroy_comp_channel, EIO),
    CALL(ibv_create_cq, ENOMEM), CALL(ibv_destroy_cq, EIO), CALL(ibv_get_cq_event, EIO), CALL(ibv_poll_cq, EIO),
    CALL(ibv_req_notify_cq, EIO), CALL(ibv_create_srq, ENOMEM),
    CALL(ibv_destroy_srq, EIO), CALL(ibv_query_qp, EIO), CALL(ibv_modify_qp, EINVAL), CALL(ibv_post_send, ENOMEM),
    CALL(ibv_post_recv, ENOMEM), CALL(ibv_post_srq_recv, ENOMEM),
    CALL(rdma_create_event_channel, EMFILE), CALL(rdma_create_id, ENOMEM), CALL(rdma_destroy_id, EIO),
    CALL(rdma_bind_addr, EADDRNOTAVAIL), CALL(rdma_listen, EADDRINUSE), CALL(rdma_resolve_addr, ENETUNREACH),
    CALL(rdma_resolve_route, ENETUNREACH), CALL(rdma_set_option, EINVAL), CALL(rdma_create_qp, ENOMEM),
    CALL(rdma_connect, ENOMEM), CALL(rdma_accept, ENOMEM), CALL(rdma_reject, EINVAL), CALL(rdma_disconnect, EINVAL),
    CALL(rdma_get_cm_event, EIO),

    CM(ADDR_ERROR), CM(ROUTE_ERROR), CM(CONNECT_ERROR), CM(UNREACHABLE), CM(REJECTED), CM(DISCONNECTED),
    {"cm=SILENT", WRONG_CM_EVENT, NO_CM_EVENT},

    STATUS(LOC_LEN_ERR), STATUS(LOC_QP_OP_ERR), STATUS(LOC_EEC_OP_ERR), STATUS(LOC_PROT_ERR), STATUS(WR_FLUSH_ERR),
    STATUS(MW_BIND_ERR), STATUS(BAD_RESP_ERR), STATUS(LOC_ACCESS_ERR), STATUS(REM_INV_REQ_ERR), STATUS(REM_ACCESS_ERR),
    STATUS(REM_OP_ERR), STATUS(RETRY_EXC_ERR), STATUS(RNR_RETRY_EXC_ERR), STATUS(LOC_RDD_VIOL_ERR),
    STATUS(REM_INV_RD_REQ_ERR), STATUS(REM_ABORT_ERR), STATUS(INV_EECN_ERR), STATUS(INV_EEC_STATE_ERR),
    STATUS(FATAL_ERR), STATUS(RESP_TIMEOUT_ERR), STATUS(GENERAL_ERR), STATUS(TM_ERR), STATUS(TM_RNDV_INCOMPLETE),

    {"completion=LATE", LATE_COMPLETION, 0}, {"completion=NEVER", NO_COMPLETION, 0}, {"late-write", LATE_WRITE, 0},
    {"corrupt", CORRUPTION, 0}, {"garble", GARBLING, 0}, {"port-down", PORT_DOWN, 0}, {"blackhole", BLACKHOLE, 0},
    {"failover", FAILOVER, 0}, {"device-removal", DEVICE_REMOVAL, 0},
};

// Calls that can be slowed down, though no rule makes them fail.
static const char *const other_calls[] = {
    "ibv_close_device", "ibv_ack_async_event", "ibv_ack_cq_events", "ibv_query_srq", "ibv_create_qp", "ibv_destroy_qp",
    "rdma_destroy_event_channel", "rdma_destroy_qp", "rdma_get_src_port", "rdma_ack_cm_event"};
// clang-format on

void die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("rdma-sim: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    exit(2);
}

static bool is(const char *text, const char *expected) {
    return strcmp(text, expected) == 0;
}

uint64_t parse_number(const char *what, const char *text, uint64_t min, uint64_t max) {
    char *end;
    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    if (!isdigit(*text) || *end || errno || number < min || number > max)
        die("%s is '%s': give a whole number from %lu to %lu", what, text, min, max);
    return number;
}

static uint64_t parse_bytes(const char *what, const char *text) {
    static const char units[] = "kmg";
    char *end;
    uint64_t number = strtoull(text, &end, 10);
    const char *unit = *end ? strchr(units, tolower(*end)) : NULL;
    int shift = unit ? 10 * (unit - units + 1) : 0;
    if (!isdigit(*text) || end[unit ? 1 : 0] || number >= UINT64_MAX >> shift)
        die("%s is '%s': give a number of bytes, such as 65536, 64k, 8m or 1g", what, text);
    return number << shift;
}

static int parse_errno(const char *text) {
    for (int error = 1; error <= MAX_ERRNO; error++)
        if (strerrorname_np(error) && is(text, strerrorname_np(error)))
            return error;
    if (!isdigit(*text))
        die("errno is '%s': give a name such as ENOMEM, or a number", text);
    return parse_number("errno", text, 1, MAX_ERRNO);
}

static double parse_rate(const char *text) {
    char *end;
    double rate = strtod(text, &end);
    if (end == text || *end || !(rate >= 0 && rate <= 1))
        die("rate is '%s': give a share from 0 to 1, such as 0.05", text);
    return rate;
}

struct traits parse_profiles(char *list) {
    // Soft-RoCE's limits, where the tables are large enough for them.
    struct traits traits = {.max_qp_wr = 1 << 20,
                            .max_cqe = 32767,
                            .max_srq_wr = MAX_RECEIVES / 2,
                            .read_depth = MAX_READ_DEPTH,
                            .max_msg_sz = 1U << 31,
                            .max_mr = MAX_REGIONS,
                            .max_mr_size = UINT64_MAX,
                            .memlock = UINT64_MAX,
                            .slowdown = 200,
                            .wake_us = 10};
    bool low_limits = false;
    for (char *name; (name = strsep(&list, ","));) {
        char *value = name;
        strsep(&value, "=");
        bool *flag = is(name, "mlx5")           ? &traits.mlx5
                     : is(name, "mlx4")         ? &traits.mlx4
                     : is(name, "mana")         ? &traits.mana
                     : is(name, "erdma")        ? &traits.erdma
                     : is(name, "bond")         ? &traits.bond
                     : is(name, "hollow")       ? &traits.hollow
                     : is(name, "iwarp")        ? &traits.iwarp
                     : is(name, "no-srq")       ? &traits.no_srq
                     : is(name, "low-limits")   ? &low_limits
                     : is(name, "old-kernel")   ? &traits.old_kernel
                     : is(name, "many-devices") ? &traits.many_devices
                     : is(name, "ignores-iova") ? &traits.ignores_iova
                                                : NULL;
        if (flag)
            *flag = true;
        else if (value && is(name, "memlock"))
            traits.memlock = parse_bytes(name, value);
        else if (value && is(name, "link") && (is(value, "100") || is(value, "200") || is(value, "400")))
            traits.link_gbps = atoi(value);
        else if (value && is(name, "slowdown"))
            traits.slowdown = parse_number(name, value, 1, 100000);
        else if (value && is(name, "wake-us"))
            traits.wake_us = parse_number(name, value, 0, 1000);
        else if (!is(name, "default"))
            die("there is no profile '%s%s%s': `rdma-sim --help` lists them", name, value ? "=" : "",
                value ? value : "");
    }
    traits.iwarp |= traits.erdma;
    traits.no_srq |= traits.mana || traits.erdma;
    if (traits.mana)
        traits.max_cqe = 2048;
    if (traits.iwarp)
        traits.max_msg_sz = UINT32_MAX;
    if (traits.mlx4 || traits.mlx5) {
        traits.read_depth = 16;
        traits.max_msg_sz = 1 << 30;
    }
    if (low_limits) {
        traits.max_qp_wr = 64;
        traits.max_cqe = 1024;
        traits.max_srq_wr = 128;
        traits.read_depth = 4;
        traits.max_msg_sz = 64 << 10;
        traits.max_mr = 256;
        traits.max_mr_size = 64 << 20;
    }
    return traits;
}

static bool takes_delay(enum fault fault) {
    return fault == LATE_COMPLETION || fault == LATE_WRITE || fault == SLOW_CALL;
}

static void parse_option(const char *kind, const char *key, const char *value, struct rule *rule) {
    if (is(key, "skip"))
        rule->skip = parse_number(key, value, 0, UINT64_MAX);
    else if (is(key, "count"))
        rule->count = parse_number(key, value, 1, UINT64_MAX);
    else if (is(key, "rate"))
        rule->rate = parse_rate(value);
    else if (is(key, "seed")) // Java's seeds may be negative.
        rule->seed =
            *value == '-' ? -parse_number(key, value + 1, 0, UINT64_MAX) : parse_number(key, value, 0, UINT64_MAX);
    else if (is(key, "pid"))
        rule->pid = parse_number(key, value, 1, INT_MAX);
    else if (is(key, "errno") && rule->fault == FAILED_CALL)
        rule->value = parse_errno(value);
    else if (is(key, "ms") && takes_delay(rule->fault))
        rule->delay_ms = parse_number(key, value, 1, INT_MAX);
    else if (is(key, "min") && rule->fault == CORRUPTION)
        rule->min_bytes = parse_bytes(key, value);
    else if (is(key, "max") && rule->fault == CORRUPTION)
        rule->max_bytes = parse_bytes(key, value);
    else
        die("%s has no option '%s': `rdma-sim --help` lists the options of each fault", kind, key);
}

static struct kind parse_kind(const char *name) {
    bool slow = strncmp(name, "slow-call=", strlen("slow-call=")) == 0;
    for (const struct kind *kind = kinds; kind < kinds + LENGTH(kinds); kind++)
        if (is(kind->spec, slow ? name + strlen("slow-") : name))
            return slow ? (struct kind){.fault = SLOW_CALL} : *kind;
    if (!slow)
        die("there is no fault '%s': `rdma-sim faults` lists them", name);
    for (size_t i = 0; i < LENGTH(other_calls); i++)
        if (is(other_calls[i], name + strlen("slow-call=")))
            return (struct kind){.fault = SLOW_CALL};
    die("there is no fault '%s': name a call of this device, such as ibv_reg_mr_iova2", name);
}

void parse_rule(char *spec, struct rule *rule) {
    const char *name = strsep(&spec, ",");
    struct kind kind = parse_kind(name);
    *rule = (struct rule){.fault = kind.fault,
                          .value = kind.value,
                          .count = UINT64_MAX,
                          .max_bytes = UINT64_MAX,
                          .rate = 1,
                          .delay_ms = takes_delay(kind.fault) ? DEFAULT_DELAY_MS : 0};
    if (kind.fault == FAILED_CALL || kind.fault == SLOW_CALL)
        snprintf(rule->call, sizeof rule->call, "%s", strchr(name, '=') + 1);
    for (char *value; (value = strsep(&spec, ","));) {
        const char *key = strsep(&value, "=");
        parse_option(name, key, value ? value : "", rule);
    }
}

void print_fault_specs(void) {
    for (const struct kind *kind = kinds; kind < kinds + LENGTH(kinds); kind++)
        if (takes_delay(kind->fault))
            printf("%s,ms=%d\n", kind->spec, DEFAULT_DELAY_MS);
        else
            puts(kind->spec);
}
