// Completion queues and their channels.
#include "host.h"

struct channel {
    struct ibv_comp_channel ibv;
    struct object object;
    struct event_queue events;
};
#define CHANNEL(pointer) ((struct channel *)(pointer))

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context) {
    LOCK_FOR_CALL(__func__);
    int error = refusal(__func__, &CONTEXT(context)->object);
    if (error)
        return fail_null(error);
    struct channel *channel = NEW_OBJECT(struct channel, KIND_COMP_CHANNEL);
    if (!events_open(&channel->events)) {
        object_free(&channel->object);
        return NULL;
    }
    channel->ibv = (struct ibv_comp_channel){.context = context, .fd = channel->events.fd};
    CONTEXT(context)->object.children++;
    return &channel->ibv;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel) {
    LOCK_FOR_CALL(__func__);
    int error = refusal_to_destroy(__func__, &CHANNEL(channel)->object);
    if (error)
        return error;
    close(channel->fd);
    CONTEXT(channel->context)->object.children--;
    object_free(&CHANNEL(channel)->object);
    return 0;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int size, void *user, struct ibv_comp_channel *channel,
                             int vector) {
    LOCK_FOR_CALL(__func__);
    if (refusal_if_freed(__func__, &CONTEXT(context)->object))
        return fail_null(EINVAL);
    int error = refusal(__func__, channel ? &CHANNEL(channel)->object : NULL);
    if (error)
        return fail_null(error);
    if (size < 1 || (uint32_t)size > fabric->traits.max_cqe || vector != 0 || (channel && channel->context != context))
        return fail_null(EINVAL);
    struct cq *cq = NEW_OBJECT(struct cq, KIND_CQ);
    if (!queue_pin(&cq->object, size + 1, 64)) {
        object_free(&cq->object);
        return fail_null(ENOMEM);
    }
    cq->entries = allocate(size, sizeof *cq->entries);
    cq->ibv = (struct ibv_cq){.context = context, .channel = channel, .cq_context = user, .cqe = size};
    CONTEXT(context)->object.children++;
    if (channel)
        CHANNEL(channel)->object.children++;
    return &cq->ibv;
}

// Senders wake this process only while it has an armed CQ. Otherwise its next poll finds what they left.
static void set_armed(struct cq *cq, bool armed) {
    node->armed_cqs += armed - cq->armed;
    cq->armed = armed;
}

int ibv_destroy_cq(struct ibv_cq *ibv) {
    LOCK_FOR_CALL(__func__);
    struct cq *cq = CQ(ibv);
    int error = refusal_to_destroy(__func__, &cq->object);
    if (error)
        return error;
    object_await_acknowledgements(__func__, &cq->object);
    set_armed(cq, false);
    events_drop(device_events(ibv->context), &cq->object);
    if (ibv->channel) {
        events_drop(&CHANNEL(ibv->channel)->events, &cq->object);
        CHANNEL(ibv->channel)->object.children--;
    }
    CONTEXT(ibv->context)->object.children--;
    free(cq->entries);
    object_free(&cq->object);
    return 0;
}

// On a failed completion only wr_id, status and qp_num are valid, so the rest is made useless.
static struct ibv_wc poisoned(struct ibv_wc valid) {
    struct ibv_wc wc;
    memset(&wc, 0x5a, sizeof wc);
    wc.wr_id = valid.wr_id;
    wc.status = valid.status;
    wc.qp_num = valid.qp_num;
    wc.vendor_err = 0;
    return wc;
}

void cq_add(struct ibv_cq *ibv, struct completion completion) {
    struct cq *cq = CQ(ibv);
    if (cq->overrun)
        return;
    if (cq->added - cq->polled == (uint64_t)ibv->cqe) {
        violation("a CQ of %d entries overran: size it for all the work that can be outstanding", ibv->cqe);
        cq->overrun = true;
        device_raise(ibv->context, IBV_EVENT_CQ_ERR, &cq->object)->element.cq = ibv;
        return;
    }
    if (completion.wc.status != IBV_WC_SUCCESS)
        completion.wc = poisoned(completion.wc);
    cq->entries[cq->added++ % ibv->cqe] = completion;
    if (cq->armed) {
        set_armed(cq, false);
        events_add(&CHANNEL(ibv->channel)->events, &cq->object)->cq = ibv;
    }
}

int poll_cq(struct ibv_cq *ibv, int capacity, struct ibv_wc *wc) {
    LOCK_FOR_CALL("ibv_poll_cq");
    struct cq *cq = CQ(ibv);
    int error = refusal("ibv_poll_cq", &cq->object);
    if (error)
        return -error;
    int count = 0;
    while (count < capacity && cq->polled < cq->added) {
        const struct completion *completion = &cq->entries[cq->polled++ % ibv->cqe];
        wc[count++] = completion->wc;
        struct qp *qp = qp_find(completion->qp);
        if (qp)
            qp->freed = completion->frees_sends;
    }
    return count;
}

int req_notify_cq(struct ibv_cq *cq, int solicited_only) {
    LOCK_FOR_CALL("ibv_req_notify_cq");
    int error = refusal("ibv_req_notify_cq", &CQ(cq)->object);
    if (error || solicited_only)
        return error ? error : EOPNOTSUPP;
    if (cq->channel)
        set_armed(CQ(cq), true);
    return 0;
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **user) {
    link_spend(fabric->traits.wake_us * 1000.0);
    LOCK_FOR_CALL(__func__);
    struct event *event = events_take(&CHANNEL(channel)->events, __func__, &CHANNEL(channel)->object);
    if (!event)
        return -1;
    *cq = event->cq;
    *user = event->cq->cq_context;
    object_free(&event->object);
    return 0;
}

void ibv_ack_cq_events(struct ibv_cq *cq, unsigned count) {
    LOCK_FOR_CALL(__func__);
    event_acknowledge(__func__, &CQ(cq)->object, count);
}
