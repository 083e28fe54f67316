// The connection manager's ids, shared by its three files.
#pragma once

#include "host.h"

enum id_state {
    IDLE,
    BOUND,
    LISTENING,
    RESOLVING,
    ADDRESS_RESOLVED,
    ROUTE_RESOLVED,
    CONNECTING, // the client has sent its request; from here on an id has a peer
    REQUESTED,  // the server has yet to accept or reject
    ACCEPTED,   // the server waits to hear that the client is ready
    CONNECTED,
    LEAVING,   // has asked to disconnect, and waits for the answer
    PEER_LEFT, // owes that answer
    CLOSED,
};

struct cm_channel {
    struct rdma_event_channel rdma;
    struct object object;
    struct event_queue events;
};

struct id {
    struct rdma_cm_id rdma;
    struct object object;
    struct id *next;
    enum id_state state;
    off_t port_lock, port_lock_length; // the length is 0 unless this id holds a port
    uint8_t wanted_tos, ack_timeout, retry_count;
    uint8_t tos, route_timeout; // the two options as they were when the route was resolved
    struct ref peer;
    uint64_t peer_id;
    uint64_t gives_up_at;   // while an iWARP connect is pending
    struct handshake heard; // the peer's request or reply
    bool has_rejected;      // a listener under the mana profile
    struct id *listener;    // until the program has been told of this id
};
#define ID(pointer) ((struct id *)(pointer))
#define SOURCE(id) ((union address *)&(id)->rdma.route.addr.src_addr)
#define DESTINATION(id) ((union address *)&(id)->rdma.route.addr.dst_addr)

// ---- cm_id.c

extern struct id *ids;

struct id *id_new(struct rdma_event_channel *channel, void *context);
struct event *id_report(struct id *id, enum rdma_cm_event_type type, int status);
// Gives the errno with which the call must fail, or 0 if the id is in the state that it needs.
int id_refusal(const char *call, const struct id *id, enum id_state needed);

// ---- cm_address.c

void id_attach(struct id *id, enum device_kind kind);
void id_release_port(struct id *id);
void id_on_resolved(struct id *id, const struct message *message);
struct id *listener_at(const union address *address);
// The process that has bound this address, or else this one, which will then find no listener.
struct ref member_bound_to(const union address *address);

// ---- cm_connection.c

// The client's last step, which the real library takes inside rdma_get_cm_event.
void connection_finish(struct id *id, struct event *established);
// On iWARP nothing can end a pending connect: this waits for its outcome, as the kernel does.
void connection_await_outcome(struct id *id);
void connection_abandon(struct id *id);
