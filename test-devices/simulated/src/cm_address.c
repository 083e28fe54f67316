// Binding, listening and resolving. To hold a port is to lock a byte of the fabric file: each port has a range with
// one byte for each address of 127.0.0.0/8, one for ::1, and one that all other addresses share.
#include "cm.h"
#include <fcntl.h>

enum { LOOPBACK_V6 = 1 << 24, NOT_LOOPBACK, PLACES_PER_PORT, FIRST_FREE_PORT = 32768, FREE_PORTS = 28232 };

static bool copy_address(union address *to, const struct sockaddr *from) {
    if (!from || (from->sa_family != AF_INET && from->sa_family != AF_INET6))
        return false;
    *to = (union address){0};
    memcpy(to, from, from->sa_family == AF_INET ? sizeof to->v4 : sizeof to->v6);
    return true;
}

static bool is_wildcard(const union address *address) {
    return address->any.sa_family == AF_INET ? address->v4.sin_addr.s_addr == INADDR_ANY
                                             : IN6_IS_ADDR_UNSPECIFIED(&address->v6.sin6_addr);
}

static off_t place_of(const union address *address) {
    if (address->any.sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr) ? LOOPBACK_V6 : NOT_LOOPBACK;
    uint32_t ip = ntohl(address->v4.sin_addr.s_addr);
    return ip >> 24 == IN_LOOPBACKNET ? ip % (1 << 24) : NOT_LOOPBACK;
}

// Both families keep the port in the same place.
static off_t lock_of(const union address *address) {
    return LOCK_PORTS + (off_t)ntohs(address->v4.sin_port) * PLACES_PER_PORT +
           (is_wildcard(address) ? 0 : place_of(address));
}

// Gives DEVICES if none has this address.
static enum device_kind device_at(const union address *address) {
    if (host_has(DEVICE_REMOVAL))
        return DEVICES;
    if (place_of(address) != NOT_LOOPBACK)
        return DEVICE_USABLE;
    if (!fabric->traits.many_devices)
        return DEVICES;
    return address->any.sa_family == AF_INET && ntohl(address->v4.sin_addr.s_addr) % 2 ? DEVICE_PORT_DOWN
                                                                                       : DEVICE_WITHOUT_RC;
}

// A process's own locks never conflict, so its own ids are searched instead.
static struct id *holder_of(off_t start, off_t length) {
    for (struct id *id = ids; id; id = id->next)
        if (id->port_lock_length && id->port_lock < start + length && start < id->port_lock + id->port_lock_length)
            return id;
    return NULL;
}

static bool take_port(struct id *id, const union address *address) {
    off_t start = lock_of(address);
    off_t length = !is_wildcard(address) ? 1 : address->any.sa_family == AF_INET ? LOOPBACK_V6 : PLACES_PER_PORT;
    if (holder_of(start, length) || !fabric_lock(F_SETLK, F_WRLCK, start, length))
        return false;
    id->port_lock = start;
    id->port_lock_length = length;
    return true;
}

static bool take_free_port(struct id *id, union address *address) {
    uint64_t first = fabric_serial();
    for (int tries = 0; tries < FREE_PORTS; tries++) {
        address->v4.sin_port = htons(FIRST_FREE_PORT + (first + tries) % FREE_PORTS);
        if (take_port(id, address))
            return true;
    }
    return false;
}

void id_release_port(struct id *id) {
    if (id->port_lock_length)
        fabric_lock(F_SETLK, F_UNLCK, id->port_lock, id->port_lock_length);
}

void id_attach(struct id *id, enum device_kind kind) {
    id->rdma.verbs = device_context(kind);
    id->rdma.port_num = 1;
}

static int bind_to(struct id *id, union address address) {
    enum device_kind kind = device_at(&address);
    if (kind == DEVICES && !is_wildcard(&address))
        return ENODEV;
    if (!(address.v4.sin_port ? take_port(id, &address) : take_free_port(id, &address)))
        return EADDRINUSE;
    if (!is_wildcard(&address))
        id_attach(id, kind);
    *SOURCE(id) = address;
    id->state = BOUND;
    return 0;
}

int rdma_bind_addr(struct rdma_cm_id *id, struct sockaddr *wanted) {
    LOCK_FOR_CALL(__func__);
    union address address;
    int error = id_refusal(__func__, ID(id), IDLE);
    if (!error)
        error = copy_address(&address, wanted) ? bind_to(ID(id), address) : EINVAL;
    return error ? fail(error) : 0;
}

__be16 rdma_get_src_port(struct rdma_cm_id *id) {
    begin_call(__func__);
    if (refusal_if_freed(__func__, &ID(id)->object))
        return 0;
    return SOURCE(ID(id))->v4.sin_port;
}

int rdma_listen(struct rdma_cm_id *id, int backlog __attribute__((unused))) {
    LOCK_FOR_CALL(__func__);
    if (refusal_if_freed(__func__, &ID(id)->object))
        return fail(EINVAL);
    int error = ID(id)->state == IDLE ? bind_to(ID(id), (union address){.v4.sin_family = AF_INET}) : 0;
    if (error || (error = id_refusal(__func__, ID(id), BOUND)))
        return fail(error);
    if (fabric->traits.erdma && SOURCE(ID(id))->any.sa_family != AF_INET)
        return fail(EAFNOSUPPORT);
    ID(id)->state = LISTENING;
    return 0;
}

struct id *listener_at(const union address *address) {
    struct id *id = holder_of(lock_of(address), 1);
    return id && id->state == LISTENING && !object_is_stale(&id->object) ? id : NULL;
}

struct ref member_bound_to(const union address *address) {
    pid_t pid = fabric_lock_holder(lock_of(address));
    for (uint32_t slot = 0; pid && slot < MAX_MEMBERS; slot++)
        if (fabric->members[slot].pid == pid && member_alive(member_at(slot)))
            return member_at(slot);
    return self;
}

static void start_resolving(struct id *id, enum message_kind step, int error) {
    if (!error && !device_port_is_up(id->rdma.verbs))
        error = ENETUNREACH;
    id->state = RESOLVING;
    mailbox_send(node, &(struct message){.kind = step, .status = -error, .cm = {self, .to_id = id->object.serial}});
}

int rdma_resolve_addr(struct rdma_cm_id *rdma, struct sockaddr *from, struct sockaddr *to,
                      int timeout_ms __attribute__((unused))) {
    LOCK_FOR_CALL(__func__);
    struct id *id = ID(rdma);
    union address source, destination;
    int error = id_refusal(__func__, id, id->state == IDLE ? IDLE : BOUND);
    if (error || !copy_address(&destination, to))
        return fail(error ? error : EINVAL);
    if (!copy_address(&source, from))
        source = (union address){.any.sa_family = to->sa_family};
    if ((id->state == IDLE ? &source : SOURCE(id))->any.sa_family != to->sa_family)
        return fail(EINVAL);
    if (id->state == IDLE && (error = bind_to(id, source)))
        return fail(error);
    *DESTINATION(id) = destination;
    enum device_kind kind = device_at(&destination);
    if (!rdma->verbs && kind != DEVICES) {
        destination.v4.sin_port = SOURCE(id)->v4.sin_port;
        *SOURCE(id) = destination;
        id_attach(id, kind);
    }
    start_resolving(id, MSG_ADDRESS_DONE, rdma->verbs && device_kind(rdma->verbs) == kind ? 0 : ENODEV);
    return 0;
}

int rdma_resolve_route(struct rdma_cm_id *id, int timeout_ms __attribute__((unused))) {
    LOCK_FOR_CALL(__func__);
    int error = id_refusal(__func__, ID(id), ADDRESS_RESOLVED);
    if (error)
        return fail(error);
    ID(id)->tos = ID(id)->wanted_tos;
    ID(id)->route_timeout = ID(id)->ack_timeout;
    start_resolving(ID(id), MSG_ROUTE_DONE, 0);
    return 0;
}

void id_on_resolved(struct id *id, const struct message *message) {
    bool is_route = message->kind == MSG_ROUTE_DONE;
    int success = is_route ? RDMA_CM_EVENT_ROUTE_RESOLVED : RDMA_CM_EVENT_ADDR_RESOLVED;
    int failure = is_route ? RDMA_CM_EVENT_ROUTE_ERROR : RDMA_CM_EVENT_ADDR_ERROR;
    int event = message->status ? failure : faults_on_cm_event(success);
    if (event == success) {
        id->state = is_route ? ROUTE_RESOLVED : ADDRESS_RESOLVED;
        id_report(id, event, 0);
    } else if (event == failure) {
        id->state = is_route ? ADDRESS_RESOLVED : BOUND;
        id_report(id, event, message->status ? message->status : -ETIMEDOUT);
    }
}
