// The life of a queue pair.
#include "host.h"

static struct pool qp_slots = {.capacity = MAX_QPS};
static struct qp *qps[MAX_QPS];

struct qp *qp_next(uint32_t *slot) {
    while (*slot < qp_slots.high_water)
        if (qps[(*slot)++])
            return qps[*slot - 1];
    return NULL;
}

struct qp *qp_find(struct ref ref) {
    struct qp *qp = qps[ref.slot];
    return qp && qp->ref.serial == ref.serial ? qp : NULL;
}

int refusal_if_parts_freed(const char *call, struct ibv_pd *pd, const struct ibv_qp_init_attr *init) {
    bool freed = (pd && refusal_if_freed(call, &PD(pd)->object)) ||
                 (init->send_cq && refusal_if_freed(call, &CQ(init->send_cq)->object)) ||
                 (init->recv_cq && refusal_if_freed(call, &CQ(init->recv_cq)->object)) ||
                 (init->srq && refusal_if_freed(call, &SRQ(init->srq)->object));
    return freed ? EINVAL : 0;
}

static int check_creation(struct ibv_pd *pd, const struct ibv_qp_init_attr *init) {
    const struct ibv_qp_cap *cap = &init->cap;
    if (init->qp_type != IBV_QPT_RC || device_kind(pd->context) == DEVICE_WITHOUT_RC)
        return EOPNOTSUPP;
    if (!init->send_cq || !init->recv_cq || init->send_cq->context != pd->context ||
        init->recv_cq->context != pd->context || cap->max_send_wr > fabric->traits.max_qp_wr || cap->max_send_sge > 1 ||
        cap->max_inline_data > 0)
        return EINVAL;
    if (object_is_stale(&CQ(init->send_cq)->object) || object_is_stale(&CQ(init->recv_cq)->object))
        return EIO;
    if (init->srq)
        return object_is_stale(&SRQ(init->srq)->object) ? EIO : 0;
    return cap->max_recv_wr > fabric->traits.max_qp_wr || cap->max_recv_sge > 1 ? EINVAL : 0;
}

static void count_as_child(const struct ibv_qp *qp, int change) {
    PD(qp->pd)->object.children += change;
    CQ(qp->send_cq)->object.children += change;
    CQ(qp->recv_cq)->object.children += change;
    if (qp->srq)
        SRQ(qp->srq)->object.children += change;
}

struct ibv_qp *qp_create(struct ibv_pd *pd, struct ibv_qp_init_attr *init) {
    enum { FIRST_QP_NUM = 16, QP_NUMS = (1 << 24) - FIRST_QP_NUM };
    int error = object_is_stale(&PD(pd)->object) ? EIO : check_creation(pd, init);
    if (error)
        return fail_null(error);
    uint32_t slot, receive_queue = init->srq ? SRQ(init->srq)->queue : 0;
    struct qp *qp = NEW_OBJECT(struct qp, KIND_QP);
    if (!queue_pin(&qp->object, init->cap.max_send_wr, 256) || !pool_take(&qp_slots, false, &slot)) {
        object_free(&qp->object);
        return fail_null(ENOMEM);
    }
    if (!init->srq && !receive_queue_open(pd, init->cap.max_recv_wr, NULL, &receive_queue)) {
        pool_give(&qp_slots, false, slot);
        object_free(&qp->object);
        return fail_null(ENOMEM);
    }
    qps[slot] = qp;
    qp->sends = allocate(MAX(init->cap.max_send_wr, 1), sizeof *qp->sends);
    qp->reads_done_at = allocate(MAX_READ_DEPTH, sizeof *qp->reads_done_at);
    qp->ibv = (struct ibv_qp){
        .context = pd->context,
        .qp_context = init->qp_context,
        .pd = pd,
        .send_cq = init->send_cq,
        .recv_cq = init->recv_cq,
        .srq = init->srq,
        .qp_num = FIRST_QP_NUM + qp->object.serial % QP_NUMS,
        .state = IBV_QPS_INIT,
        .qp_type = IBV_QPT_RC,
    };
    qp->ref = (struct ref){slot, qp->object.serial};
    qp->attr = (struct ibv_qp_attr){.cap = init->cap, .port_num = 1, .path_mtu = IBV_MTU_4096};
    qp->signals_all = init->sq_sig_all;
    qp->shared = &node->qps[slot];
    qp->shared->pd = PD(pd)->object.serial;
    qp->shared->receive_queue = receive_queue;
    qp->shared->port = PD(pd)->first_port + (fabric->traits.bond ? PD(pd)->qps_made++ % 2 : 0);
    qp->shared->min_rnr_timer = 0;
    count_as_child(&qp->ibv, +1);
    return &qp->ibv;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *init) {
    LOCK_FOR_CALL(__func__);
    return refusal_if_parts_freed(__func__, pd, init) ? fail_null(EINVAL) : qp_create(pd, init);
}

void qp_connect(struct qp *qp, struct ref peer, struct ref peer_qp) {
    qp->peer = peer;
    qp->peer_qp = peer_qp;
    qp->ibv.state = IBV_QPS_RTS;
    qp->shared->min_rnr_timer = 0;
    qp->shared->serves_reads = qp->attr.max_dest_rd_atomic > 0;
    qp->shared->open_as = qp->ref.serial;
}

void qp_close(struct qp *qp) {
    qp->shared->open_as = 0;
    transfer_call_off(qp, 0);
}

void qp_fail(struct qp *qp) {
    if (qp->ibv.state == IBV_QPS_ERR)
        return;
    qp->ibv.state = IBV_QPS_ERR;
    qp_close(qp);
    sends_advance(qp);
    // By mail, so that receives which were filled in time complete before the rest are flushed.
    mailbox_send(node, &(struct message){.kind = MSG_QP_FAILED, .work.qp = qp->ref});
    if (qp->id)
        cm_on_qp_failed(qp->id);
}

void qp_on_failed(const struct message *message) {
    struct qp *qp = qp_find(message->work.qp);
    if (!qp || qp->receives_flushed || object_is_stale(&qp->object))
        return;
    if (message->status == IBV_WC_REM_ACCESS_ERR && fabric->traits.mlx5)
        device_raise(qp->ibv.context, IBV_EVENT_QP_ACCESS_ERR, &qp->object)->element.qp = &qp->ibv;
    qp_fail(qp);
    receives_flush(qp);
    qp->receives_flushed = true;
    if (qp->ibv.srq && !fabric->traits.iwarp)
        device_raise(qp->ibv.context, IBV_EVENT_QP_LAST_WQE_REACHED, &qp->object)->element.qp = &qp->ibv;
}

int qp_destroy(const char *call, struct qp *qp) {
    int error = refusal_to_destroy(call, &qp->object);
    if (error)
        return error;
    if (qp->posters)
        report_freed_use(call, "while another thread is in ibv_post_send on the", KIND_QP);
    qp_close(qp);
    host_unlock(NULL); // Reads the mail: what arrived before the end still completes.
    host_lock();
    object_await_acknowledgements("destroying a QP", &qp->object);
    while (qp->busy)
        host_pause();
    if (qp->ibv.srq)
        receives_flush(qp);
    else
        receive_queue_close(qp->shared->receive_queue);
    if (qp->completed < qp->posted)
        free(qp->sends[qp->completed % qp->attr.cap.max_send_wr].late_data);
    if (qp->id)
        qp->id->qp = NULL;
    events_drop(device_events(qp->ibv.context), &qp->object);
    count_as_child(&qp->ibv, -1);
    qps[qp->ref.slot] = NULL;
    pool_give(&qp_slots, false, qp->ref.slot);
    free(qp->sends);
    free(qp->reads_done_at);
    object_free(&qp->object);
    return 0;
}

int ibv_destroy_qp(struct ibv_qp *qp) {
    LOCK_FOR_CALL(__func__);
    return qp_destroy(__func__, QP(qp));
}

// Only the changes that make sense for a QP that the CM connects.
int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask) {
    LOCK_FOR_CALL(__func__);
    int error = refusal(__func__, &QP(qp)->object);
    if (error)
        return error;
    enum ibv_qp_state wanted = mask & IBV_QP_STATE ? attr->qp_state : qp->state;
    if (mask == IBV_QP_STATE && wanted == IBV_QPS_ERR) {
        qp_fail(QP(qp));
        return 0;
    }
    if ((mask & ~IBV_QP_STATE) != IBV_QP_MIN_RNR_TIMER || qp->state != IBV_QPS_RTS || wanted != IBV_QPS_RTS ||
        attr->min_rnr_timer > 31 || fabric->traits.iwarp)
        return EINVAL;
    QP(qp)->shared->min_rnr_timer = attr->min_rnr_timer;
    return 0;
}

int ibv_query_qp(struct ibv_qp *ibv, struct ibv_qp_attr *attr, int mask __attribute__((unused)),
                 struct ibv_qp_init_attr *init) {
    LOCK_FOR_CALL(__func__);
    struct qp *qp = QP(ibv);
    int error = refusal(__func__, &qp->object);
    if (error || fabric->traits.mana)
        return error ? error : EOPNOTSUPP;
    *attr = qp->attr;
    attr->qp_state = attr->cur_qp_state = ibv->state;
    attr->min_rnr_timer = qp->shared->min_rnr_timer;
    if (fabric->traits.iwarp) // TCP does the retrying there.
        attr->retry_cnt = attr->rnr_retry = attr->timeout = 0;
    *init = (struct ibv_qp_init_attr){ibv->qp_context, ibv->send_cq, ibv->recv_cq,   ibv->srq,
                                      qp->attr.cap,    IBV_QPT_RC,   qp->signals_all};
    return 0;
}
