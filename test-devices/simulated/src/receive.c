// Receive queues, shared or not. The owner posts; senders claim, fill, and report back by mail.
#include "host.h"

static struct pool queue_slots = {.capacity = MAX_RECEIVE_QUEUES};
static struct pool receive_slots = {.capacity = MAX_RECEIVES};

static struct receive *receive_at(struct node *owner, uint64_t ticket) {
    return &owner->receives[ticket % MAX_RECEIVES];
}

// Gives the ticket of a new, empty receive, or 0.
static uint64_t new_receive(uint32_t queue) {
    static uint64_t issued;
    uint32_t slot;
    if (!pool_take(&receive_slots, true, &slot))
        return 0;
    node->receives[slot].queue = queue;
    return node->receives[slot].ticket = ++issued * MAX_RECEIVES + slot;
}

static void free_receive(struct receive *receive) {
    receive->state = receive->ticket = 0;
    pool_give(&receive_slots, true, receive - node->receives);
}

bool receive_queue_open(struct ibv_pd *pd, uint32_t capacity, struct srq *srq, uint32_t *slot) {
    if (!pool_take(&queue_slots, false, slot))
        return false;
    uint64_t end = new_receive(*slot);
    if (!end) {
        pool_give(&queue_slots, false, *slot);
        return false;
    }
    node->receive_queues[*slot] = (struct receive_queue){
        .head = end, .pd = PD(pd)->object.serial, .oldest = end, .tail = end, .capacity = capacity, .srq = srq};
    return true;
}

void receive_queue_close(uint32_t slot) {
    struct receive_queue *queue = &node->receive_queues[slot];
    queue->head = 0;
    for (uint64_t ticket = queue->oldest; ticket != queue->tail; ticket = receive_at(node, ticket)->next)
        free_receive(receive_at(node, ticket));
    free_receive(receive_at(node, queue->tail));
    pool_give(&queue_slots, false, slot);
}

static int append(uint32_t slot, uint64_t wr_id, struct ibv_sge buffer) {
    struct receive_queue *queue = &node->receive_queues[slot];
    struct receive *receive = receive_at(node, queue->tail);
    uint64_t end = new_receive(slot);
    if (!end)
        return ENOMEM;
    receive->wr_id = wr_id;
    receive->buffer = buffer;
    receive->next = queue->tail = end;
    receive->state = receive->ticket;
    queue->outstanding++;
    return 0;
}

bool receive_claim(struct node *owner, uint32_t slot, uint64_t qp_serial, struct ibv_sge *buffer,
                   struct message *arrival) {
    struct receive_queue *queue = &owner->receive_queues[slot];
    for (uint64_t ticket; (ticket = queue->head);) {
        struct receive *receive = receive_at(owner, ticket);
        uint64_t state = receive->state, next = receive->next;
        if (state == 0 && queue->head == ticket)
            return false;
        *buffer = receive->buffer;
        bool won = state == ticket && atomic_compare_exchange_strong(&receive->state, &state, CLAIMED | qp_serial);
        arrival->work.ticket = ticket;
        // Losers move the head on too, since the winner may have been stopped just here.
        atomic_compare_exchange_strong(&queue->head, &ticket, next);
        if (won)
            return true;
    }
    return false;
}

// Takes a claimed receive off its queue, and gives its wr_id.
static uint64_t retire(struct receive *receive) {
    struct receive_queue *queue = &node->receive_queues[receive->queue];
    // The head must get past it, and so past the claimed ones before it.
    for (uint64_t head; receive_at(node, head = queue->head)->state & CLAIMED;)
        atomic_compare_exchange_strong(&queue->head, &head, receive_at(node, head)->next);
    if (queue->oldest == receive->ticket) {
        queue->oldest = receive->next;
    } else {
        struct receive *before = receive_at(node, queue->oldest);
        while (before->next != receive->ticket)
            before = receive_at(node, before->next);
        before->next = receive->next;
    }
    queue->outstanding--;
    free_receive(receive);
    return receive->wr_id;
}

static void complete(const struct qp *qp, struct ibv_wc wc) {
    wc.qp_num = qp->ibv.qp_num;
    cq_add(qp->ibv.recv_cq, (struct completion){.wc = wc});
}

void receive_on_arrival(const struct message *arrival) {
    struct receive *receive = receive_at(node, arrival->work.ticket);
    if (receive->ticket != arrival->work.ticket) // Flushed while its sender was stopped.
        return;
    uint64_t wr_id = retire(receive);
    struct qp *qp = qp_find(arrival->work.qp);
    if (!qp) { // Claimed by a sender that resumed after the QP's end, and so never written.
        append(receive->queue, wr_id, receive->buffer);
        return;
    }
    complete(qp,
             (struct ibv_wc){
                 .wr_id = wr_id,
                 .status = arrival->status,
                 .opcode = arrival->work.opcode == IBV_WR_RDMA_WRITE_WITH_IMM ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV,
                 .byte_len = arrival->work.length,
                 .imm_data = arrival->work.opcode == IBV_WR_SEND ? 0 : arrival->work.immediate,
                 .wc_flags = arrival->work.opcode == IBV_WR_SEND ? 0 : IBV_WC_WITH_IMM,
             });
}

// Flushes all of a QP's own receives, but of an SRQ's only those that were being filled for this QP.
void receives_flush(struct qp *qp) {
    struct receive_queue *queue = &node->receive_queues[qp->shared->receive_queue];
    uint64_t mine = CLAIMED | qp->ref.serial;
    for (uint64_t ticket = queue->oldest; ticket != queue->tail;) {
        struct receive *receive = receive_at(node, ticket);
        ticket = receive->next;
        if (!queue->srq)
            receive->state = mine;
        if (receive->state == mine)
            complete(qp, (struct ibv_wc){.wr_id = retire(receive), .status = IBV_WC_WR_FLUSH_ERR});
        else if (!(receive->state & CLAIMED))
            break;
    }
}

static int post_one(const char *call, uint32_t slot, const struct ibv_recv_wr *wr) {
    const struct receive_queue *queue = &node->receive_queues[slot];
    if ((uint32_t)wr->num_sge > 1) {
        violation("%s with %d SGEs: this device takes one", call, wr->num_sge);
        return EINVAL;
    }
    if (wr->num_sge && refusal_if_key_freed(call, wr->sg_list))
        return EINVAL;
    if (queue->outstanding == queue->capacity) {
        violation("%s overflows a receive queue of %u", call, queue->capacity);
        return ENOMEM;
    }
    return append(slot, wr->wr_id, wr->num_sge ? *wr->sg_list : (struct ibv_sge){0});
}

static int post_chain(const char *call, const struct object *object, uint32_t slot, struct ibv_recv_wr *wr,
                      struct ibv_recv_wr **bad_wr) {
    for (int error; wr; wr = wr->next)
        if ((error = refusal(call, object)) || (error = post_one(call, slot, wr))) {
            *bad_wr = wr;
            return error;
        }
    return 0;
}

int post_recv(struct ibv_qp *ibv, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr) {
    LOCK_FOR_CALL("ibv_post_recv");
    struct qp *qp = QP(ibv);
    if (refusal_if_freed("ibv_post_recv", &qp->object)) {
        *bad_wr = wr;
        return EINVAL;
    }
    if (ibv->srq) {
        violation("ibv_post_recv on a QP that has an SRQ: use ibv_post_srq_recv");
        *bad_wr = wr;
        return EINVAL;
    }
    int error = post_chain("ibv_post_recv", &qp->object, qp->shared->receive_queue, wr, bad_wr);
    if (qp->receives_flushed)
        receives_flush(qp);
    return error;
}

int post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr) {
    LOCK_FOR_CALL("ibv_post_srq_recv");
    if (refusal_if_freed("ibv_post_srq_recv", &SRQ(srq)->object)) {
        *bad_wr = wr;
        return EINVAL;
    }
    return post_chain("ibv_post_srq_recv", &SRQ(srq)->object, SRQ(srq)->queue, wr, bad_wr);
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *init) {
    LOCK_FOR_CALL(__func__);
    if (refusal_if_freed(__func__, &PD(pd)->object))
        return fail_null(EINVAL);
    int error = fabric->traits.no_srq ? EOPNOTSUPP : refusal(__func__, &PD(pd)->object);
    if (error)
        return fail_null(error);
    if (init->attr.max_wr < 1 || init->attr.max_wr > fabric->traits.max_srq_wr || init->attr.max_sge > 1)
        return fail_null(EINVAL);
    struct srq *srq = NEW_OBJECT(struct srq, KIND_SRQ);
    if (!queue_pin(&srq->object, init->attr.max_wr, 32) ||
        !receive_queue_open(pd, init->attr.max_wr, srq, &srq->queue)) {
        object_free(&srq->object);
        return fail_null(ENOMEM);
    }
    srq->ibv = (struct ibv_srq){.context = pd->context, .srq_context = init->srq_context, .pd = pd};
    PD(pd)->object.children++;
    return &srq->ibv;
}

// Takes a limit and, like some cards, never raises its event. Like most, it can't resize an SRQ.
int ibv_modify_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr, int mask) {
    LOCK_FOR_CALL(__func__);
    struct receive_queue *queue = &node->receive_queues[SRQ(srq)->queue];
    int error = refusal(__func__, &SRQ(srq)->object);
    if (error || mask != IBV_SRQ_LIMIT || attr->srq_limit > queue->capacity)
        return error ? error : EINVAL;
    queue->limit = attr->srq_limit;
    return 0;
}

int ibv_query_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr) {
    LOCK_FOR_CALL(__func__);
    if (refusal_if_freed(__func__, &SRQ(srq)->object))
        return EINVAL;
    struct receive_queue *queue = &node->receive_queues[SRQ(srq)->queue];
    *attr = (struct ibv_srq_attr){.max_wr = queue->capacity, .max_sge = 1, .srq_limit = queue->limit};
    return 0;
}

int ibv_destroy_srq(struct ibv_srq *ibv) {
    LOCK_FOR_CALL(__func__);
    struct srq *srq = SRQ(ibv);
    int error = refusal_to_destroy(__func__, &srq->object);
    if (error)
        return error;
    receive_queue_close(srq->queue);
    PD(ibv->pd)->object.children--;
    object_free(&srq->object);
    return 0;
}
