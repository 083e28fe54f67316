// Opening and joining a fabric, telling who is alive, and passing messages.
#include "fabric.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// clang-format off
const char *const counter_names[COUNTERS] = {
    "pds", "mrs", "cqs", "qps", "srqs", "ids", "channels",
    "pinned", "pinned_peak", "odp_bytes", "queue_bytes", "relaxed_mrs",
    "prefetches", "reads", "read_bytes", "writes", "write_bytes", "sends", "rnr_waits", "connect_waits"};
// clang-format on

struct fabric *fabric;
char fabric_path[PATH_MAX];
static int fabric_fd;

bool fabric_open(bool create) {
    snprintf(fabric_path, sizeof fabric_path, "%s/fabric", getenv("RDMA_SIM_DIR"));
    fabric_fd = open(fabric_path, O_RDWR | O_CLOEXEC | (create ? O_CREAT | O_EXCL : 0), 0600);
    if (fabric_fd < 0 || (create && ftruncate(fabric_fd, sizeof *fabric) != 0))
        return false;
    if (lseek(fabric_fd, 0, SEEK_END) != sizeof *fabric) {
        errno = EPROTO; // Made by another build of the simulator.
        return false;
    }
    void *memory = mmap(NULL, sizeof *fabric, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, fabric_fd, 0);
    if (memory == MAP_FAILED)
        return false;
    madvise(memory, sizeof *fabric, MADV_DONTDUMP);
    fabric = memory;
    return true;
}

uint64_t fabric_serial(void) {
    return ++fabric->serials;
}

bool fabric_lock(int command, short type, off_t start, off_t length) {
    struct flock lock = {.l_type = type, .l_start = start, .l_len = length};
    return fcntl(fabric_fd, command, &lock) == 0;
}

pid_t fabric_lock_holder(off_t byte) {
    struct flock lock = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
    return fcntl(fabric_fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? lock.l_pid : 0;
}

// Takes a slot that no live process holds, and gives its memory back to the system.
static bool seize(uint32_t slot) {
    if (!fabric_lock(F_SETLK, F_WRLCK, LOCK_MEMBERS + slot, 1))
        return false;
    fabric->members[slot].serial = 0;
    fabric->members[slot].pid = 0;
    if (madvise(&fabric->nodes[slot], sizeof(struct node), MADV_REMOVE) == 0)
        return true;
    fabric_lock(F_SETLK, F_UNLCK, LOCK_MEMBERS + slot, 1);
    return false;
}

bool fabric_join(struct ref *self) {
    for (uint32_t slot = 0; slot < MAX_MEMBERS; slot++)
        if (fabric->members[slot].pid && seize(slot))
            fabric_lock(F_SETLK, F_UNLCK, LOCK_MEMBERS + slot, 1);
    // Slots go round, so that a late message to a dead process meets no successor.
    for (int tries = 0; tries < 2 * MAX_MEMBERS; tries++) {
        uint32_t slot = fabric->joins++ % MAX_MEMBERS;
        if (!seize(slot))
            continue;
        struct member *member = &fabric->members[slot];
        member->pid = getpid();
        member->conditions = 0;
        member->serial = fabric_serial();
        member->conditions |= conditions_in_force(member->pid);
        *self = member_at(slot);
        return true;
    }
    errno = EUSERS;
    return false;
}

struct ref member_at(uint32_t slot) {
    return (struct ref){slot, fabric->members[slot].serial};
}

bool member_alive(struct ref ref) {
    struct member *member = &fabric->members[ref.slot];
    if (!ref.serial || member->serial != ref.serial)
        return false;
    pid_t pid = member->pid;
    if (pid && (pid == getpid() || pid == fabric_lock_holder(LOCK_MEMBERS + ref.slot)))
        return true;
    // From now on nobody copies to this pid, which the system may give to a stranger.
    atomic_compare_exchange_strong(&member->serial, &ref.serial, 0);
    return false;
}

unsigned member_conditions(struct ref ref) {
    struct member *member = &fabric->members[ref.slot];
    return member->serial == ref.serial ? member->conditions : 0;
}

struct message *mailbox_reserve(struct node *node) {
    for (size_t word = 0; word < LENGTH(node->messages_in_use); word++) {
        uint64_t used = node->messages_in_use[word];
        while (~used) {
            int bit = __builtin_ctzll(~used);
            if (atomic_compare_exchange_weak(&node->messages_in_use[word], &used, used | 1ULL << bit))
                return &node->messages[word * 64 + bit];
        }
    }
    return NULL;
}

void mailbox_release(struct node *node, struct message *reserved) {
    size_t slot = reserved - node->messages;
    node->messages_in_use[slot / 64] &= ~(1ULL << slot % 64);
}

void mailbox_post(struct node *node, struct message *reserved, const struct message *content) {
    *reserved = *content;
    uint32_t newest = node->newest_message;
    do
        reserved->next = newest;
    while (!atomic_compare_exchange_weak(&node->newest_message, &newest, reserved - node->messages + 1));
}

void mailbox_send(struct node *node, const struct message *content) {
    struct message *reserved = mailbox_reserve(node);
    if (reserved)
        mailbox_post(node, reserved, content);
    doorbell_ring(node);
}

uint32_t mailbox_take_all(struct node *node) {
    uint32_t reversed = 0;
    for (uint32_t link = atomic_exchange(&node->newest_message, 0); link;) {
        struct message *message = &node->messages[link - 1];
        uint32_t older = message->next;
        message->next = reversed;
        reversed = link;
        link = older;
    }
    return reversed;
}

void doorbell_ring(struct node *node) {
    node->doorbell++;
    syscall(SYS_futex, &node->doorbell, FUTEX_WAKE, 1, NULL, NULL, 0);
}

void violation(const char *format, ...) {
    char text[sizeof *fabric->violation_texts - 20];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    uint64_t number = fabric->violations++;
    if (number >= MAX_VIOLATION_TEXTS)
        return;
    snprintf(fabric->violation_texts[number], sizeof *fabric->violation_texts, "pid %d: %s", getpid(), text);
    fprintf(stderr, "rdma-sim: VIOLATION in pid %d: %s\n", getpid(), text);
}
