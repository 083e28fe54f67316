// The memory that all processes of a fabric share: one sparse file, mapped whole.
//
// Any process may be stopped or killed between two instructions, so nothing here has a lock. A record has one writer,
// its owner, and others change it only by a single atomic step. Slots are reused; serials never are.
#pragma once

#include "faults.h"
#include <netinet/in.h>
#include <stdatomic.h>
#include <sys/uio.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

enum {
    MAX_MEMBERS = 256,
    MAX_QPS = 1 << 14,
    MAX_RECEIVE_QUEUES = 1 << 15,
    MAX_RECEIVES = 1 << 19,
    MAX_REGIONS = 1 << 17,
    MAX_MESSAGES = 1 << 15,
    MAX_PRIVATE_DATA = 196,
    MAX_VIOLATION_TEXTS = 64,
    MAX_PORTS = 256,
    MAX_READ_DEPTH = 128,
};

// The kernel drops a process's file locks when it dies, so locks on these bytes of the file say who is alive and who
// holds a port. Only the control tool ever waits for one.
enum { LOCK_MEMBERS = 0, LOCK_CONTROL = MAX_MEMBERS, LOCK_PORTS };

// How the device behaves: the sum of the chosen profiles.
struct traits {
    bool mlx4, mlx5, mana, erdma, iwarp, no_srq, old_kernel, many_devices, ignores_iova, bond, hollow;
    uint32_t max_qp_wr, max_cqe, max_srq_wr, read_depth, max_msg_sz, max_mr;
    uint64_t max_mr_size, memlock;
    uint32_t link_gbps, slowdown, wake_us; // link_gbps is 0 unless the link is modelled
};

// Open objects come first, then what is in use, then what `rdma-sim reset` zeroes.
// clang-format off
enum counter {
    PDS, MRS, CQS, QPS, SRQS, IDS, CHANNELS,
    PINNED, PINNED_PEAK, ODP_BYTES, QUEUE_BYTES, RELAXED_MRS,
    PREFETCHES, READS, READ_BYTES, WRITES, WRITE_BYTES, SENDS, RNR_WAITS, CONNECT_WAITS,
    COUNTERS
};
// clang-format on
extern const char *const counter_names[COUNTERS];

// Names a process (by its slot among the members) or a QP (by its slot in its process).
struct ref {
    uint32_t slot;
    uint64_t serial;
};

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

struct region {
    _Atomic uint64_t serial; // 0 while the other fields mean nothing
    uint64_t pd, iova, length;
    char *start;
    uint32_t key, access;
};

// A posted receive, named by a ticket: its slot in the low bits, and above them a number that is never used again.
struct receive {
    _Atomic uint64_t state; // 0 if empty, its ticket once posted, then CLAIMED plus the serial of the QP that took it
    _Atomic uint64_t next;  // a ticket
    uint64_t ticket, wr_id;
    struct ibv_sge buffer;
    uint32_t queue;
};
#define CLAIMED (1ULL << 63)

// A list of receives that always ends in an empty one, so that posting and claiming never touch the same word.
struct receive_queue {
    _Atomic uint64_t head; // ticket of the next receive to claim
    uint64_t pd;
    uint64_t oldest, tail; // tickets; these and the rest are for the owner alone
    uint32_t outstanding, capacity, limit;
    struct srq *srq;
};

// What a peer needs to know of a QP.
struct shared_qp {
    _Atomic uint64_t open_as; // its serial while it answers requests, else 0
    uint64_t pd;
    uint32_t receive_queue, port;
    _Atomic uint8_t min_rnr_timer;
    bool serves_reads;
    // The SEND or WRITE that this QP is making, published so that its target can call it off.
    _Atomic pid_t writer;
    _Atomic uint64_t writing_qp, writing_region;
    struct iovec destination;
};

enum message_kind {
    MSG_ARRIVAL,    // a receive was used
    MSG_QP_FAILED,  // a QP was put in error
    MSG_CONDITIONS, // the port or the device changed
    MSG_ADDRESS_DONE,
    MSG_ROUTE_DONE,
    MSG_UNREACHABLE,
    MSG_REQUEST, // this and the rest cross the wire
    MSG_REPLY,
    MSG_READY,
    MSG_REJECT,
    MSG_GOODBYE, // asks to disconnect, answers that, or says that the id is gone
};

struct handshake {
    struct ref qp;
    uint32_t qp_num;
    uint8_t initiator_depth, responder_resources, retry_count, rnr_retry_count, tos, ack_timeout, data_length;
    union address source, destination;
    uint8_t data[MAX_PRIVATE_DATA];
};

struct message {
    uint32_t next; // slot + 1
    enum message_kind kind;
    int status;
    union {
        struct {
            struct ref qp;
            uint64_t ticket;
            uint32_t length, immediate;
            enum ibv_wr_opcode opcode;
        } work;
        struct {
            unsigned raised, cleared;
        } conditions;
        struct {
            struct ref sender;
            uint64_t from_id, to_id; // to_id is 0 until the client has heard from the server
            struct handshake handshake;
        } cm;
    };
};

// Of the modelled link.
struct port {
    _Atomic uint64_t sending_until, receiving_until;
};

// All that one process shares. A process stands for a host with a card of its own.
struct node {
    _Alignas(1 << 16) _Atomic uint64_t counters[COUNTERS]; // aligned to the largest page, so a node can be wiped
    _Alignas(64) _Atomic uint32_t doorbell;                // a futex that the process's device thread sleeps on
    _Atomic uint32_t armed_cqs;
    _Atomic uint32_t newest_message; // slot + 1
    _Atomic uint64_t messages_in_use[MAX_MESSAGES / 64];
    struct message messages[MAX_MESSAGES];
    struct port ports[MAX_PORTS];
    struct shared_qp qps[MAX_QPS];
    struct region regions[MAX_REGIONS];
    struct receive_queue receive_queues[MAX_RECEIVE_QUEUES];
    struct receive receives[MAX_RECEIVES];
};

struct member {
    _Atomic uint64_t serial; // 0 once the process is known to be dead
    _Atomic pid_t pid;       // 0 once its node is wiped
    _Atomic unsigned conditions;
};

struct fabric {
    struct traits traits;
    struct member members[MAX_MEMBERS];
    _Atomic uint32_t rule_count;
    struct rule rules[MAX_RULES];
    _Atomic uint64_t serials, joins, faults_fired, violations;
    char violation_texts[MAX_VIOLATION_TEXTS][200];
    _Atomic uint64_t freed_uses; // these two outlast `rdma-sim reset`
    char first_freed_use[200];
    struct node nodes[MAX_MEMBERS];
};

extern struct fabric *fabric;
extern char fabric_path[];

// Maps the fabric in RDMA_SIM_DIR. Sets errno on failure.
bool fabric_open(bool create);
bool fabric_join(struct ref *self);
uint64_t fabric_serial(void);
bool fabric_lock(int command, short type, off_t start, off_t length);
// The other process that has locked this byte, or 0.
pid_t fabric_lock_holder(off_t byte);

struct ref member_at(uint32_t slot);
bool member_alive(struct ref member);
unsigned member_conditions(struct ref member);

// Gives NULL if the mailbox is full. What is reserved must then be posted or released.
struct message *mailbox_reserve(struct node *node);
void mailbox_post(struct node *node, struct message *reserved, const struct message *content);
void mailbox_release(struct node *node, struct message *reserved);
// Reserves, posts and rings. A full mailbox loses the message, as a network might.
void mailbox_send(struct node *node, const struct message *content);
// Empties the mailbox. Gives the oldest message's slot + 1, and each message names the next.
uint32_t mailbox_take_all(struct node *node);
void doorbell_ring(struct node *node);

// Records misuse of the device by the program.
__attribute__((format(printf, 1, 2))) void violation(const char *format, ...);
