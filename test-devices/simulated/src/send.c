// The send queue. Work is done in order, by the thread that posts it; what has to wait is left to the device thread.
#include "host.h"

enum { ENDLESS_RETRIES = 7 };

static int check_posting(const struct qp *qp, const struct ibv_send_wr *wr) {
    bool has_immediate = wr->opcode == IBV_WR_SEND_WITH_IMM || wr->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
    if (wr->num_sge == 1 && refusal_if_key_freed("ibv_post_send", wr->sg_list))
        return EINVAL;
    if (qp->ibv.state != IBV_QPS_RTS && qp->ibv.state != IBV_QPS_ERR)
        violation("ibv_post_send on a QP that is not connected yet");
    else if (wr->opcode > IBV_WR_RDMA_READ || (has_immediate && fabric->traits.iwarp && !fabric->traits.erdma))
        violation("ibv_post_send with opcode %d, which this device lacks", wr->opcode);
    else if ((uint32_t)wr->num_sge > qp->attr.cap.max_send_sge || wr->send_flags & IBV_SEND_INLINE)
        violation("ibv_post_send with inline data, or with more SGEs (%d) than the QP takes", wr->num_sge);
    else if (qp->posted - qp->freed < qp->attr.cap.max_send_wr)
        return 0;
    else {
        violation("ibv_post_send overflows a send queue of %u: slots are freed by polling a signalled completion",
                  qp->attr.cap.max_send_wr);
        return ENOMEM;
    }
    return EINVAL;
}

static void enqueue(struct qp *qp, const struct ibv_send_wr *wr) {
    struct work *work = &qp->sends[qp->posted++ % qp->attr.cap.max_send_wr];
    struct ibv_sge local = wr->num_sge ? *wr->sg_list : (struct ibv_sge){0};
    *work = (struct work){
        .wr_id = wr->wr_id,
        .opcode = wr->opcode,
        .local = local,
        .remote = {wr->wr.rdma.remote_addr, local.length, wr->wr.rdma.rkey},
        .immediate = wr->imm_data,
        .signalled = qp->signals_all || wr->send_flags & IBV_SEND_SIGNALED,
        .posted_at = fabric->traits.link_gbps ? now() : 0,
    };
    if (fabric->rule_count && qp->ibv.state == IBV_QPS_RTS) {
        work->sabotage = faults_on_work(work->opcode, local.length);
        if (work->sabotage.garbles_immediate)
            work->immediate ^= 1U << work->sabotage.corrupt_bit;
        if (work->sabotage.delay_ms)
            work->completes_at = now() + work->sabotage.delay_ms * MILLISECOND;
    }
}

int post_send(struct ibv_qp *ibv, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr) {
    LOCK_FOR_CALL("ibv_post_send");
    struct qp *qp = QP(ibv);
    if (refusal_if_freed("ibv_post_send", &qp->object)) {
        *bad_wr = wr;
        return EINVAL;
    }
    int error = 0;
    for (; wr && !(error = refusal("ibv_post_send", &qp->object)) && !(error = check_posting(qp, wr)); wr = wr->next)
        enqueue(qp, wr);
    if (error)
        *bad_wr = wr;
    if (fabric->traits.link_gbps)
        link_schedule_due();
    qp->posters++;
    if (!qp->retry_at)
        sends_advance(qp);
    qp->posters--;
    return error;
}

void sends_retry_at(struct qp *qp, uint64_t time) {
    qp->retry_at = time;
    host_wake_at(time);
}

static uint64_t ack_timeout(const struct qp *qp) {
    return 4096ULL << MIN(qp->attr.timeout, 31);
}

// Soft-RoCE never gives up with a retry count of 7. Cards do.
static bool retries_for_ever(const struct qp *qp) {
    return qp->attr.timeout == 0 ||
           (qp->attr.retry_cnt == ENDLESS_RETRIES && !fabric->traits.mlx5 && !fabric->traits.iwarp);
}

// The 32 codes run 655.36 ms, then 0.01, 0.02, 0.03, 0.04, 0.06, 0.08, 0.12 and so on.
static uint64_t rnr_delay(unsigned code) {
    uint64_t steps = code == 0 ? 65536 : code == 1 ? 1 : (2 + code % 2) << (code / 2 - 1);
    return steps * MILLISECOND / 100;
}

static int await_answer(struct qp *qp) {
    uint64_t time = now();
    if (!qp->unanswered_since)
        qp->unanswered_since = time;
    uint64_t waited = time - qp->unanswered_since;
    if (!retries_for_ever(qp) && waited >= (qp->attr.retry_cnt + 1) * ack_timeout(qp))
        return IBV_WC_RETRY_EXC_ERR;
    sends_retry_at(qp, time + MIN(MILLISECOND + waited / 8, 100 * MILLISECOND));
    return NO_ANSWER;
}

static int await_receive(struct qp *qp) {
    uint64_t delay = rnr_delay(fabric->nodes[qp->peer.slot].qps[qp->peer_qp.slot].min_rnr_timer);
    qp->unanswered_since = 0;
    if (qp->attr.rnr_retry != ENDLESS_RETRIES && qp->rnr_waits >= qp->attr.rnr_retry)
        return IBV_WC_RNR_RETRY_EXC_ERR;
    // Soft-RoCE's ACK timer runs on during the wait, so a long wait also spends a transport retry.
    if (!fabric->traits.mlx5 && !retries_for_ever(qp) && delay > ack_timeout(qp) && qp->rnr_waits >= qp->attr.retry_cnt)
        return IBV_WC_RETRY_EXC_ERR;
    qp->rnr_waits++;
    node->counters[RNR_WAITS]++;
    sends_retry_at(qp, now() + delay);
    return RECEIVER_NOT_READY;
}

static enum ibv_wc_status find_local_buffer(const struct qp *qp, const struct work *work, struct span *span) {
    bool is_read = work->opcode == IBV_WR_RDMA_READ;
    unsigned access = !is_read ? 0 : IBV_ACCESS_LOCAL_WRITE | (fabric->traits.iwarp ? IBV_ACCESS_REMOTE_WRITE : 0);
    if (work->local.length > fabric->traits.max_msg_sz) {
        violation("a work request of %u bytes exceeds max_msg_sz, %u", work->local.length, fabric->traits.max_msg_sz);
        return IBV_WC_LOC_LEN_ERR;
    }
    if (is_read && qp->attr.max_rd_atomic == 0) {
        violation("a READ on a connection whose READ depth is 0");
        return IBV_WC_LOC_QP_OP_ERR;
    }
    if (span_find(node, qp->shared->pd, work->local, access, span))
        return IBV_WC_SUCCESS;
    violation("a work request's %u bytes at %#lx are in no region of its PD with lkey %#x and access %#x",
              work->local.length, work->local.addr, work->local.lkey, access);
    return IBV_WC_LOC_PROT_ERR;
}

// Gives a completion status, or less than 0 after arranging another try.
static int attempt(struct qp *qp, struct work *work) {
    if (qp->ibv.state == IBV_QPS_ERR) {
        work->completes_at = 0;
        return IBV_WC_WR_FLUSH_ERR;
    }
    struct span local;
    int status = work->sabotage.status ? work->sabotage.status : find_local_buffer(qp, work, &local);
    if (status != IBV_WC_SUCCESS)
        return status;
    unsigned conditions = member_conditions(self) | member_conditions(qp->peer);
    if (conditions & CONDITION(BLACKHOLE)) {
        sends_retry_at(qp, FOREVER);
        return NO_ANSWER;
    }
    if (conditions)
        return await_answer(qp);
    if (work->sabotage.lands_late && !work->late_data)
        work->late_data = allocate(1, work->local.length);

    host_unlock(NULL);
    status = transfer(qp, work, work->late_data ? work->late_data : local.start);
    host_lock();

    if (status < 0 && qp->ibv.state == IBV_QPS_ERR)
        return IBV_WC_WR_FLUSH_ERR;
    return status == NO_ANSWER ? await_answer(qp) : status == RECEIVER_NOT_READY ? await_receive(qp) : status;
}

static void land_late_data(const struct qp *qp, struct work *work) {
    struct span local;
    if (work->status == IBV_WC_SUCCESS && (work->status = find_local_buffer(qp, work, &local)) == IBV_WC_SUCCESS)
        memcpy(local.start, work->late_data, work->local.length);
    free(work->late_data);
}

static void complete(struct qp *qp, const struct work *work) {
    bool is_read = work->opcode == IBV_WR_RDMA_READ;
    bool is_send = work->opcode == IBV_WR_SEND || work->opcode == IBV_WR_SEND_WITH_IMM;
    qp->completed++;
    qp->unanswered_since = qp->rnr_waits = 0;
    if (work->status == IBV_WC_SUCCESS) {
        node->counters[is_read ? READS : is_send ? SENDS : WRITES]++;
        if (!is_send)
            node->counters[is_read ? READ_BYTES : WRITE_BYTES] += work->local.length;
        if (!work->signalled)
            return;
    }
    struct ibv_wc wc = {
        .wr_id = work->wr_id,
        .status = work->status,
        .opcode = is_read   ? IBV_WC_RDMA_READ
                  : is_send ? IBV_WC_SEND
                            : IBV_WC_RDMA_WRITE,
        .byte_len = work->local.length,
        .qp_num = qp->ibv.qp_num,
    };
    cq_add(qp->ibv.send_cq, (struct completion){wc, qp->ref, qp->completed});
    if (work->status != IBV_WC_SUCCESS)
        qp_fail(qp);
}

void sends_advance(struct qp *qp) {
    if (qp->busy)
        return;
    qp->busy = true;
    qp->retry_at = 0;
    while (qp->completed < qp->posted && !object_is_stale(&qp->object)) {
        struct work *work = &qp->sends[qp->completed % qp->attr.cap.max_send_wr];
        if (work->sabotage.never_completes)
            break;
        if (work->posted_at && qp->ibv.state == IBV_QPS_RTS && (!work->arrives_at || work->arrives_at > now())) {
            if (work->arrives_at)
                sends_retry_at(qp, work->arrives_at);
            break;
        }
        if (!work->finished) {
            int status = attempt(qp, work);
            if (status < 0)
                break;
            work->status = status;
            work->finished = true;
        }
        if (work->completes_at && work->completes_at > now()) {
            sends_retry_at(qp, work->completes_at);
            break;
        }
        if (work->late_data)
            land_late_data(qp, work);
        complete(qp, work);
    }
    qp->busy = false;
}

void sends_retry_due(void) {
    if (fabric->traits.link_gbps)
        link_schedule_due();
    uint64_t time = now();
    struct qp *qp;
    for (uint32_t slot = 0; (qp = qp_next(&slot));)
        if (qp->retry_at > time)
            host_wake_at(qp->retry_at);
        else if (qp->retry_at)
            sends_advance(qp);
}

void sends_retry_soon(void) {
    struct qp *qp;
    for (uint32_t slot = 0; (qp = qp_next(&slot));)
        if (qp->retry_at == FOREVER)
            sends_retry_at(qp, now());
}
