// A process's membership of the fabric: its lock, its two threads, and the bookkeeping of its objects.
#include "host.h"
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>

enum { ACKNOWLEDGEMENT_PATIENCE_MS = 2000, SLOTS_RESTING = 64, OBJECTS_RESTING = 512 };

struct ref self;
struct node *node;
uint32_t device_epoch;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static uint64_t wake_at = FOREVER;
static bool started;
static int exits_fd;

uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

static void dispatch(const struct message *message) {
    switch (message->kind) {
    case MSG_ARRIVAL:
        receive_on_arrival(message);
        break;
    case MSG_QP_FAILED:
        qp_on_failed(message);
        break;
    case MSG_CONDITIONS:
        device_on_conditions(message->conditions.raised, message->conditions.cleared);
        cm_on_conditions(message->conditions.raised);
        sends_retry_soon();
        break;
    default:
        cm_on_message(message);
    }
}

// Done on the way into and out of every call, so that a call sees all that happened before it.
static void read_mail(void) {
    int saved_errno = errno;
    while (node->newest_message)
        for (uint32_t link = mailbox_take_all(node); link;) {
            struct message message = node->messages[link - 1];
            mailbox_release(node, &node->messages[link - 1]);
            dispatch(&message);
            link = message.next;
        }
    errno = saved_errno;
}

int host_lock(void) {
    pthread_mutex_lock(&mutex);
    if (node->newest_message)
        read_mail();
    return 0;
}

void host_unlock(const int *unused __attribute__((unused))) {
    if (node->newest_message)
        read_mail();
    pthread_mutex_unlock(&mutex);
}

void host_pause(void) {
    host_unlock(NULL);
    usleep(100);
    host_lock();
}

void host_wake_at(uint64_t time) {
    if (time < wake_at) {
        wake_at = time;
        doorbell_ring(node);
    }
}

bool host_has(enum fault condition) {
    return member_conditions(self) & CONDITION(condition);
}

// Does what a card does while the program makes no call: raises events and tries stalled work again.
static void *run_device(void *unused) {
    pthread_setname_np(pthread_self(), "sim-device");
    prctl(PR_SET_TIMERSLACK, 1);
    for (;;) {
        uint32_t rings = node->doorbell;
        host_lock();
        if (wake_at <= now()) {
            wake_at = FOREVER;
            sends_retry_due();
            cm_give_up_due();
        }
        struct timespec until = {wake_at / (1000 * MILLISECOND), wake_at % (1000 * MILLISECOND)};
        host_unlock(NULL);
        syscall(SYS_futex, &node->doorbell, FUTEX_WAIT_BITSET, rings, &until, NULL, FUTEX_BITSET_MATCH_ANY);
    }
    return unused;
}

// However a process ends, the kernel closes its fabric file, so one watch covers any number of peers.
static void *watch_exits(void *unused) {
    pthread_setname_np(pthread_self(), "sim-exits");
    for (char events[4096];;) {
        if (read(exits_fd, events, sizeof events) < 0)
            usleep(200 * 1000); // The user has run out of inotify instances.
        LOCK_HOST();
        cm_notice_deaths();
    }
    return unused;
}

static bool start_threads(void) {
    exits_fd = inotify_init1(IN_CLOEXEC);
    if (exits_fd >= 0 && inotify_add_watch(exits_fd, fabric_path, IN_CLOSE_WRITE) < 0) {
        close(exits_fd);
        exits_fd = -1;
    }
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before); // Signals are for the program's threads.
    pthread_t thread;
    int error = pthread_create(&thread, NULL, run_device, NULL);
    if (!error)
        error = pthread_create(&thread, NULL, watch_exits, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return !error;
}

static void start(void) {
    if (!getenv("RDMA_SIM_DIR"))
        return;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); // Yama would let only ancestors copy to and from this process.
    if (fabric_open(false) && fabric_join(&self)) {
        node = &fabric->nodes[self.slot];
        started = devices_open() && start_threads();
    }
    if (!started)
        fprintf(stderr, "rdma-sim: pid %d has no device, since it can't join %s: %m\n", getpid(), fabric_path);
}

bool host_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return started;
}

__attribute__((destructor)) static void report_leaks(void) {
    if (!started || fabric->members[self.slot].pid != getpid())
        return;
    char leaks[256];
    int length = 0;
    for (enum counter kind = PDS; kind <= PINNED; kind++)
        if (node->counters[kind])
            length += sprintf(leaks + length, " %s=%lu", counter_names[kind], node->counters[kind]);
    if (length)
        fprintf(stderr, "rdma-sim: pid %d leaked%s\n", getpid(), leaks);
}

// An object's memory is only ever reused for its own kind, and after a rest, so a stale pointer is safe to look at.
static struct {
    const char *name;
    enum counter counter; // COUNTERS for none
    uint32_t freed;
    struct object *oldest, *newest;
} kinds[KINDS] = {
    [KIND_CONTEXT] = {.name = "context", .counter = COUNTERS},
    [KIND_PD] = {.name = "protection domain", .counter = PDS},
    [KIND_MR] = {.name = "memory region", .counter = MRS},
    [KIND_CQ] = {.name = "CQ", .counter = CQS},
    [KIND_COMP_CHANNEL] = {.name = "completion channel", .counter = CHANNELS},
    [KIND_QP] = {.name = "QP", .counter = QPS},
    [KIND_SRQ] = {.name = "SRQ", .counter = SRQS},
    [KIND_ID] = {.name = "CM id", .counter = IDS},
    [KIND_CM_CHANNEL] = {.name = "CM event channel", .counter = CHANNELS},
    [KIND_EVENT] = {.name = "CM event", .counter = COUNTERS},
};

void *object_new(enum kind kind, size_t size, size_t offset) {
    char *memory;
    if (kinds[kind].freed > OBJECTS_RESTING) {
        memory = (char *)kinds[kind].oldest - offset;
        kinds[kind].oldest = kinds[kind].oldest->next_freed;
        kinds[kind].freed--;
        memset(memory, 0, size);
    } else {
        memory = allocate(1, size);
    }
    struct object *object = (struct object *)(memory + offset);
    object->kind = kind;
    object->epoch = device_epoch;
    if (kinds[kind].counter != COUNTERS) {
        object->serial = fabric_serial();
        node->counters[kinds[kind].counter]++;
    }
    return memory;
}

void report_freed_use(const char *call, const char *how, enum kind kind) {
    if (fabric->freed_uses++ == 0)
        snprintf(fabric->first_freed_use, sizeof fabric->first_freed_use, "pid %d: %s %s %s", getpid(), call, how,
                 kinds[kind].name);
    violation("%s %s %s", call, how, kinds[kind].name);
}

bool object_is_stale(const struct object *object) {
    return object->epoch != device_epoch;
}

int refusal(const char *call, const struct object *object) {
    if (object && refusal_if_freed(call, object))
        return EINVAL;
    // A context works again once the device is back.
    if (object && object->kind != KIND_CONTEXT ? object_is_stale(object) : host_has(DEVICE_REMOVAL))
        return object && object->kind == KIND_ID ? ENODEV : EIO;
    return fabric->rule_count ? faults_on_call(call) : 0;
}

int refusal_to_destroy(const char *call, struct object *object) {
    if (refusal_if_freed(call, object))
        return EINVAL;
    if (object->children) {
        violation("%s while %u objects still use it: destroy those first", call, object->children);
        return EBUSY;
    }
    int error = faults_on_call(call);
    if (!error)
        object->life = DYING;
    return error;
}

// The real libraries wait for ever, and it is fair for another thread to acknowledge in the meantime.
void object_await_acknowledgements(const char *call, struct object *object) {
    uint64_t deadline = now() + ACKNOWLEDGEMENT_PATIENCE_MS * MILLISECOND;
    while (object->unacknowledged && now() < deadline)
        host_pause();
    if (object->unacknowledged)
        violation("%s with %u unacknowledged events: a real device would hang here", call, object->unacknowledged);
}

void object_free(struct object *object) {
    enum kind kind = object->kind;
    if (kinds[kind].counter != COUNTERS)
        node->counters[kinds[kind].counter]--;
    node->counters[QUEUE_BYTES] -= object->queue_bytes;
    object->life = FREED;
    *(kinds[kind].freed++ ? &kinds[kind].newest->next_freed : &kinds[kind].oldest) = object;
    kinds[kind].newest = object;
}

// Freed slots rest for a while, but not so long that the whole table gets touched.
bool pool_take(struct pool *pool, bool reuse_at_once, uint32_t *slot) {
    bool can_grow = pool->high_water < pool->capacity;
    if (pool->free_count > (reuse_at_once || !can_grow ? 0 : SLOTS_RESTING)) {
        *slot = pool->first_free;
        pool->first_free = pool->next_free[*slot];
        pool->free_count--;
        return true;
    }
    if (can_grow)
        *slot = pool->high_water++;
    return can_grow;
}

void pool_give(struct pool *pool, bool reuse_at_once, uint32_t slot) {
    if (!pool->next_free)
        pool->next_free = allocate(pool->capacity, sizeof *pool->next_free);
    if (pool->free_count++ == 0) {
        pool->first_free = pool->last_free = slot;
    } else if (reuse_at_once) {
        pool->next_free[slot] = pool->first_free;
        pool->first_free = slot;
    } else {
        pool->next_free[pool->last_free] = slot;
        pool->last_free = slot;
    }
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory) {
        perror("rdma-sim");
        abort();
    }
    return memory;
}

int fail(int error) {
    errno = error;
    return -1;
}

void *fail_null(int error) {
    errno = error;
    return NULL;
}
