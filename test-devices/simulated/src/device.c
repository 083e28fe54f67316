// The devices: listing them, their attributes and their asynchronous events.
#include "host.h"
#include <arpa/inet.h>

#undef ibv_query_port

static struct device {
    struct ibv_device ibv;
    struct context context; // the one that the CM hands out, for the life of the process
    struct event_queue events;
} devices[DEVICES] = {
    [DEVICE_PORT_DOWN].ibv.name = "sim_down0",
    [DEVICE_WITHOUT_RC].ibv.name = "sim_ud0",
    [DEVICE_USABLE].ibv.name = "sim0",
};

static bool fatal_event_is_old;

enum device_kind device_kind(struct ibv_context *context) {
    return (struct device *)context->device - devices;
}

struct event_queue *device_events(struct ibv_context *context) {
    return &devices[device_kind(context)].events;
}

struct ibv_context *device_context(enum device_kind kind) {
    struct device *device = &devices[kind];
    // The profile may have changed since the program last had the device.
    device->ibv.node_type = fabric->traits.iwarp ? IBV_NODE_RNIC : IBV_NODE_CA;
    device->ibv.transport_type = fabric->traits.iwarp ? IBV_TRANSPORT_IWARP : IBV_TRANSPORT_IB;
    if (kind == DEVICE_USABLE)
        strcpy(device->ibv.name, fabric->traits.bond ? "sim_bond_0" : "sim0");
    // A real device would come back with a new context, which knows nothing of the old one's end.
    if (kind == DEVICE_USABLE && fatal_event_is_old) {
        events_drop(&device->events, NULL);
        fatal_event_is_old = false;
    }
    return &device->context.verbs.context;
}

bool device_port_is_up(struct ibv_context *context) {
    return device_kind(context) != DEVICE_PORT_DOWN && !host_has(PORT_DOWN);
}

struct ibv_device **ibv_get_device_list(int *count) {
    struct ibv_device **list = allocate(DEVICES + 1, sizeof *list);
    int found = 0;
    if (host_start()) {
        LOCK_FOR_CALL(__func__);
        int error = faults_on_call(__func__);
        if (error) {
            free(list);
            return fail_null(error);
        }
        if (!host_has(DEVICE_REMOVAL))
            for (int kind = fabric->traits.many_devices ? 0 : DEVICE_USABLE; kind < DEVICES; kind++)
                list[found++] = device_context(kind)->device;
    }
    if (count)
        *count = found;
    return list;
}

void ibv_free_device_list(struct ibv_device **list) {
    free(list);
}

const char *ibv_get_device_name(struct ibv_device *device) {
    return device->name;
}

struct ibv_context *ibv_open_device(struct ibv_device *device) {
    LOCK_FOR_CALL(__func__);
    int error = refusal(__func__, NULL);
    if (error)
        return fail_null(error);
    struct context *context = NEW_OBJECT(struct context, KIND_CONTEXT);
    context->verbs = CONTEXT(device_context((struct device *)device - devices))->verbs;
    return &context->verbs.context;
}

int ibv_close_device(struct ibv_context *context) {
    LOCK_FOR_CALL(__func__);
    if (CONTEXT(context) == &devices[device_kind(context)].context) {
        violation("ibv_close_device on a context that belongs to the CM");
        return fail(EINVAL);
    }
    int error = refusal_to_destroy(__func__, &CONTEXT(context)->object);
    if (error)
        return fail(error);
    object_free(&CONTEXT(context)->object);
    return 0;
}

static struct ibv_device_attr describe(struct ibv_context *context) {
    const struct traits *traits = &fabric->traits;
    return (struct ibv_device_attr){
        .fw_ver = "simulated",
        .node_guid = htobe64(0x0200000000000001 + device_kind(context)),
        .max_mr_size = traits->max_mr_size,
        .page_size_cap = getpagesize(),
        .max_qp = MAX_QPS,
        .max_qp_wr = traits->max_qp_wr,
        .max_sge = 1,
        .max_sge_rd = 1,
        .max_cq = MAX_QPS,
        .max_cqe = traits->max_cqe,
        .max_mr = traits->max_mr,
        .max_pd = MAX_QPS,
        .max_qp_rd_atom = traits->read_depth,
        .max_res_rd_atom = traits->read_depth * MAX_QPS,
        .max_qp_init_rd_atom = traits->read_depth,
        .max_srq = traits->no_srq ? 0 : MAX_RECEIVE_QUEUES - MAX_QPS,
        .max_srq_wr = traits->no_srq ? 0 : traits->max_srq_wr,
        .max_srq_sge = !traits->no_srq,
        .phys_port_cnt = 1,
    };
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attr) {
    begin_call(__func__);
    int error = refusal(__func__, &CONTEXT(context)->object);
    if (!error)
        *attr = describe(context);
    return error;
}

static int query_device_ex(struct ibv_context *context, const struct ibv_query_device_ex_input *input,
                           struct ibv_device_attr_ex *attr, size_t size) {
    begin_call("ibv_query_device_ex");
    bool malformed = (input && input->comp_mask) || size < sizeof attr->orig_attr;
    int error = refusal("ibv_query_device_ex", &CONTEXT(context)->object);
    if (error || malformed)
        return error ? error : EINVAL;
    struct ibv_device_attr_ex full = {.orig_attr = describe(context), .phys_port_cnt_ex = 1};
    if (fabric->traits.mlx5) {
        full.odp_caps.general_caps = IBV_ODP_SUPPORT;
        full.odp_caps.per_transport_caps.rc_odp_caps =
            IBV_ODP_SUPPORT_SEND | IBV_ODP_SUPPORT_RECV | IBV_ODP_SUPPORT_WRITE | IBV_ODP_SUPPORT_READ;
    }
    memset(attr, 0, size);
    memcpy(attr, &full, MIN(size, sizeof full));
    return 0;
}

int ibv_query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *attr) {
    enum { PHYSICALLY_DISABLED = 3, PHYSICALLY_UP = 5, WIDTH_4X = 2, SPEED_25 = 32 };
    uint32_t gbps = fabric->traits.link_gbps;
    begin_call(__func__);
    int error = refusal(__func__, &CONTEXT(context)->object);
    if (error || port != 1)
        return error ? error : EINVAL;
    bool up = device_port_is_up(context);
    struct ibv_port_attr full = {
        .state = up ? IBV_PORT_ACTIVE : IBV_PORT_DOWN,
        .max_mtu = IBV_MTU_4096,
        .active_mtu = IBV_MTU_4096,
        .gid_tbl_len = 2,
        .max_msg_sz = fabric->traits.max_msg_sz,
        .pkey_tbl_len = 1,
        .active_width = gbps ? WIDTH_4X : 1,
        .active_speed = gbps ? gbps / 100 * SPEED_25 : 1,
        .phys_state = up ? PHYSICALLY_UP : PHYSICALLY_DISABLED,
        .link_layer = IBV_LINK_LAYER_ETHERNET,
    };
    memcpy(attr, &full, offsetof(struct ibv_port_attr, port_cap_flags2)); // The symbol has the older, shorter struct.
    return 0;
}

int ibv_query_gid(struct ibv_context *context, uint8_t port, int index, union ibv_gid *gid) {
    begin_call(__func__);
    int error = refusal(__func__, &CONTEXT(context)->object);
    if (error || port != 1 || index < 0 || index > 1)
        return fail(error ? error : EINVAL);
    inet_pton(AF_INET6, device_kind(context) != DEVICE_USABLE ? "::" : index ? "::1" : "::ffff:127.0.0.1", gid);
    return 0;
}

bool devices_open(void) {
    for (struct device *device = devices; device < devices + DEVICES; device++) {
        if (!events_open(&device->events))
            return false;
        device->context.object.kind = KIND_CONTEXT;
        struct verbs_context *verbs = &device->context.verbs;
        verbs->sz = sizeof *verbs;
        verbs->query_device_ex = query_device_ex;
        verbs->advise_mr = advise_mr;
        verbs->context = (struct ibv_context){
            .device = &device->ibv,
            .ops.poll_cq = poll_cq,
            .ops.req_notify_cq = req_notify_cq,
            .ops.post_send = post_send,
            .ops.post_recv = post_recv,
            .ops.post_srq_recv = post_srq_recv,
            .cmd_fd = -1,
            .async_fd = device->events.fd,
            .num_comp_vectors = 1,
            .abi_compat = __VERBS_ABI_IS_EXTENDED,
        };
    }
    return true;
}

struct ibv_async_event *device_raise(struct ibv_context *context, enum ibv_event_type type, struct object *owner) {
    struct event *event = events_add(device_events(context), owner);
    event->async.event_type = type;
    return &event->async;
}

void device_on_conditions(unsigned raised, unsigned cleared) {
    struct ibv_context *context = &devices[DEVICE_USABLE].context.verbs.context;
    if ((raised | cleared) & CONDITION(PORT_DOWN))
        device_raise(context, raised ? IBV_EVENT_PORT_ERR : IBV_EVENT_PORT_ACTIVE, NULL)->element.port_num = 1;
    if ((raised | cleared) & CONDITION(DEVICE_REMOVAL))
        fatal_event_is_old = cleared;
    if (raised & CONDITION(DEVICE_REMOVAL)) {
        device_epoch++;
        struct qp *qp;
        for (uint32_t slot = 0; (qp = qp_next(&slot));)
            qp_close(qp);
        device_raise(context, IBV_EVENT_DEVICE_FATAL, NULL);
    }
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *out) {
    LOCK_FOR_CALL(__func__);
    struct event *event = events_take(device_events(context), __func__, &CONTEXT(context)->object);
    if (!event)
        return -1;
    *out = event->async;
    object_free(&event->object);
    return 0;
}

void ibv_ack_async_event(struct ibv_async_event *event) {
    LOCK_FOR_CALL(__func__);
    switch (event->event_type) {
    case IBV_EVENT_CQ_ERR:
        event_acknowledge(__func__, &CQ(event->element.cq)->object, 1);
        break;
    case IBV_EVENT_QP_ACCESS_ERR:
    case IBV_EVENT_QP_LAST_WQE_REACHED:
        event_acknowledge(__func__, &QP(event->element.qp)->object, 1);
        break;
    default: // Events of the port and the device hold nothing up.
        break;
    }
}
