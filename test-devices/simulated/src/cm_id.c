// Event channels, and the life of an id.
#include "cm.h"

enum { DEFAULT_ACK_TIMEOUT = 17 };

struct id *ids;

static struct cm_channel *channel_of(const struct id *id) {
    return (struct cm_channel *)id->rdma.channel;
}

struct rdma_event_channel *rdma_create_event_channel(void) {
    if (!host_start())
        return fail_null(ENODEV);
    LOCK_FOR_CALL(__func__);
    int error = faults_on_call(__func__);
    if (error)
        return fail_null(error);
    struct cm_channel *channel = NEW_OBJECT(struct cm_channel, KIND_CM_CHANNEL);
    if (!events_open(&channel->events)) {
        object_free(&channel->object);
        return NULL;
    }
    channel->rdma.fd = channel->events.fd;
    return &channel->rdma;
}

void rdma_destroy_event_channel(struct rdma_event_channel *rdma) {
    LOCK_FOR_CALL(__func__);
    struct cm_channel *channel = (struct cm_channel *)rdma;
    if (refusal_to_destroy(__func__, &channel->object))
        return;
    close(rdma->fd);
    object_free(&channel->object);
}

struct id *id_new(struct rdma_event_channel *channel, void *context) {
    struct id *id = NEW_OBJECT(struct id, KIND_ID);
    id->rdma = (struct rdma_cm_id){.channel = channel, .context = context, .ps = RDMA_PS_TCP, .qp_type = IBV_QPT_RC};
    id->ack_timeout = DEFAULT_ACK_TIMEOUT;
    channel_of(id)->object.children++;
    id->next = ids;
    return ids = id;
}

int rdma_create_id(struct rdma_event_channel *channel, struct rdma_cm_id **id, void *context,
                   enum rdma_port_space space) {
    if (!channel)
        return fail(EOPNOTSUPP);
    LOCK_FOR_CALL(__func__);
    if (refusal_if_freed(__func__, &((struct cm_channel *)channel)->object))
        return fail(EINVAL);
    int error = space == RDMA_PS_TCP ? faults_on_call(__func__) : EOPNOTSUPP;
    if (error)
        return fail(error);
    *id = &id_new(channel, context)->rdma;
    return 0;
}

static void destroy(struct id *id) {
    struct id **link = &ids;
    while (*link != id)
        link = &(*link)->next;
    *link = id->next;
    // A listener takes with it the requests that the program has not seen.
    for (link = &ids; id->state == LISTENING && *link;)
        if ((*link)->listener == id)
            destroy(*link);
        else
            link = &(*link)->next;
    connection_abandon(id);
    id_release_port(id);
    events_drop(&channel_of(id)->events, &id->object);
    channel_of(id)->object.children--;
    object_free(&id->object);
}

int rdma_destroy_id(struct rdma_cm_id *id) {
    LOCK_FOR_CALL(__func__);
    int error = refusal_to_destroy(__func__, &ID(id)->object);
    if (error)
        return fail(error);
    connection_await_outcome(ID(id));
    object_await_acknowledgements(__func__, &ID(id)->object);
    if (id->qp) // A QP may outlive its id, as rping's does.
        QP(id->qp)->id = NULL;
    destroy(ID(id));
    return 0;
}

int id_refusal(const char *call, const struct id *id, enum id_state needed) {
    int error = refusal(call, &id->object);
    return error ? error : id->state == needed ? 0 : EINVAL;
}

int rdma_set_option(struct rdma_cm_id *id, int level, int option, void *value, size_t length) {
    LOCK_FOR_CALL(__func__);
    int error = refusal(__func__, &ID(id)->object);
    if (error)
        return fail(error);
    if (level != RDMA_OPTION_ID || (option != RDMA_OPTION_ID_TOS && option != RDMA_OPTION_ID_ACK_TIMEOUT))
        return fail(ENOSYS);
    if (length != 1)
        return fail(EINVAL);
    *(option == RDMA_OPTION_ID_TOS ? &ID(id)->wanted_tos : &ID(id)->ack_timeout) = *(uint8_t *)value;
    return 0;
}

int rdma_create_qp(struct rdma_cm_id *id, struct ibv_pd *pd, struct ibv_qp_init_attr *init) {
    link_spend(500000);
    LOCK_FOR_CALL(__func__);
    if (refusal_if_freed(__func__, &ID(id)->object) || refusal_if_parts_freed(__func__, pd, init))
        return fail(EINVAL);
    bool invalid = id->qp || !pd || pd->context != id->verbs || ID(id)->state == CLOSED;
    int error = invalid ? EINVAL : refusal(__func__, &ID(id)->object);
    if (error)
        return fail(error);
    if (!(id->qp = qp_create(pd, init)))
        return -1;
    QP(id->qp)->id = id;
    id->pd = pd;
    return 0;
}

void rdma_destroy_qp(struct rdma_cm_id *id) {
    LOCK_FOR_CALL(__func__);
    if (refusal_if_freed(__func__, &ID(id)->object))
        return;
    if (id->qp)
        qp_destroy(__func__, QP(id->qp));
    else if (id->pd) // It has had a QP.
        report_freed_use(__func__, "on a freed", KIND_QP);
    else
        violation("rdma_destroy_qp on an id without a QP: the real library would crash here");
}

struct event *id_report(struct id *id, enum rdma_cm_event_type type, int status) {
    // A request counts against its listener, so the new id may be destroyed before the acknowledgement.
    struct id *listener = type == RDMA_CM_EVENT_CONNECT_REQUEST ? id->listener : NULL;
    struct event *event = events_add(&channel_of(id)->events, listener ? &listener->object : &id->object);
    event->cm = (struct rdma_cm_event){
        .id = &id->rdma, .listen_id = listener ? &listener->rdma : NULL, .event = type, .status = status};
    return event;
}

int rdma_get_cm_event(struct rdma_event_channel *rdma, struct rdma_cm_event **out) {
    LOCK_FOR_CALL(__func__);
    struct cm_channel *channel = (struct cm_channel *)rdma;
    struct event *event = events_take(&channel->events, __func__, &channel->object);
    if (!event)
        return -1;
    ID(event->cm.id)->listener = NULL;
    if (event->cm.event == RDMA_CM_EVENT_CONNECT_RESPONSE)
        connection_finish(ID(event->cm.id), event);
    *out = &event->cm;
    return 0;
}

int rdma_ack_cm_event(struct rdma_cm_event *cm) {
    if (!cm)
        return fail(EINVAL);
    LOCK_FOR_CALL(__func__);
    struct event *event = (struct event *)cm;
    if (refusal_if_freed(__func__, &event->object))
        return fail(EINVAL);
    event_acknowledge(__func__, event->owner, 1);
    // So that reading it after the acknowledgement shows.
    memset(cm, 0, sizeof *cm);
    memset(event->private_data, 0, sizeof event->private_data);
    object_free(&event->object);
    return 0;
}
