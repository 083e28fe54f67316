// The modelled link: when each work request's bytes arrive. README.md has the model and its sources.
#include "host.h"
#include <time.h>

// Times are in nanoseconds before the slowdown, and rates in bytes per nanosecond, which is GB/s.
static const struct {
    double round_trip, message_rate, qp_rate, qp_share_of_port;
} reads = {6500, 44.8, 38, 0.95}, writes = {5800, 49.4, 49.4, 1};
static const double message_time = 1e9 / 2.2e6;

static uint64_t slowed(double nanoseconds) {
    return nanoseconds * fabric->traits.slowdown;
}

void link_spend(double nanoseconds) {
    uint64_t time = fabric->traits.link_gbps ? slowed(nanoseconds) : 0;
    struct timespec left = {time / (1000 * MILLISECOND), time % (1000 * MILLISECOND)};
    while (time && nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

static struct work *next_work(const struct qp *qp) {
    return &qp->sends[qp->scheduled % qp->attr.cap.max_send_wr];
}

// When the QP's next work request could start, were the ports free.
static uint64_t ready_at(const struct qp *qp) {
    if (qp->ibv.state != IBV_QPS_RTS || qp->scheduled == qp->posted)
        return FOREVER;
    const struct work *work = next_work(qp);
    if (work->opcode != IBV_WR_RDMA_READ)
        return MAX(work->posted_at, qp->free_at);
    uint64_t asked = MAX(work->posted_at, qp->reads_done_at[qp->reads % MAX(qp->attr.max_rd_atomic, 1)]);
    return MAX(asked + slowed(reads.round_trip / 2), qp->free_at);
}

// Holds both ports from the first moment that they are free, and gives that moment.
static uint64_t take_ports(struct port *from, struct port *to, uint64_t ready, uint64_t duration) {
    uint64_t start, busy = to->receiving_until;
    do
        start = MAX(ready, MAX(busy, from->sending_until));
    while (!atomic_compare_exchange_weak(&to->receiving_until, &busy, start + duration));
    from->sending_until = start + duration;
    return start;
}

static void schedule(struct qp *qp, uint64_t ready) {
    struct work *work = next_work(qp);
    bool is_read = work->opcode == IBV_WR_RDMA_READ;
    const typeof(reads) *kind = is_read ? &reads : &writes;
    struct node *peer = &fabric->nodes[qp->peer.slot];
    struct port *ours = &node->ports[qp->shared->port], *theirs = &peer->ports[peer->qps[qp->peer_qp.slot].port];
    double bytes = work->local.length, port_rate = fabric->traits.link_gbps / 8.0;

    uint64_t start = take_ports(is_read ? theirs : ours, is_read ? ours : theirs, ready,
                                slowed(MAX(bytes / port_rate, message_time)));
    qp->free_at = start + slowed(bytes / MIN(kind->qp_rate, kind->qp_share_of_port * port_rate));
    work->arrives_at = start + slowed(bytes / MIN(kind->message_rate, port_rate) + kind->round_trip / 2);
    work->completes_at = MAX(work->completes_at, work->arrives_at + (is_read ? 0 : slowed(kind->round_trip / 2)));
    if (is_read)
        qp->reads_done_at[qp->reads++ % MAX(qp->attr.max_rd_atomic, 1)] = work->arrives_at;
    if (qp->scheduled++ == qp->completed)
        sends_retry_at(qp, work->arrives_at);
}

// Only once a request is ready, and the earliest first: a port that is booked ahead would have gaps that nobody fills.
void link_schedule_due(void) {
    for (uint64_t time = now();;) {
        struct qp *qp, *first = NULL;
        uint64_t earliest = FOREVER;
        for (uint32_t slot = 0; (qp = qp_next(&slot));)
            if (ready_at(qp) < earliest)
                earliest = ready_at(first = qp);
        if (earliest > time) {
            host_wake_at(earliest);
            return;
        }
        schedule(first, earliest);
    }
}
