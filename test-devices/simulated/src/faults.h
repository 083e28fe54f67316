// Fault rules: what to break, and on which occasions.
#pragma once

#include <infiniband/verbs.h>
#include <stdbool.h>

enum { MAX_RULES = 64 };

enum fault {
    // Conditions of a process's port or device. Sets of them are masks of CONDITION bits.
    PORT_DOWN,
    BLACKHOLE,
    DEVICE_REMOVAL,
    FAILOVER,
    // Faults of one call, one CM event or one work request.
    FAILED_CALL,
    SLOW_CALL,
    WRONG_CM_EVENT,
    FAILED_COMPLETION,
    LATE_COMPLETION,
    NO_COMPLETION,
    LATE_WRITE,
    CORRUPTION,
    GARBLING,
};
#define CONDITION(fault) (1U << (fault))
#define NO_CM_EVENT (-1)

struct rule {
    enum fault fault;
    char call[32];
    int value; // an errno, a CM event or a completion status
    pid_t pid;
    uint64_t skip, count, seed, delay_ms, min_bytes, max_bytes;
    double rate;
    _Atomic uint64_t occasions, fired;
};

// What the rules do to one work request.
struct sabotage {
    enum ibv_wc_status status;
    bool never_completes, lands_late, corrupts, garbles_immediate;
    uint64_t delay_ms, corrupt_bit;
};

// Sleeps for as long as the rules slow this call down.
void faults_delay_call(const char *name);
// Gives the errno with which this call must fail, or 0.
int faults_on_call(const char *name);
// Gives the CM event to report in place of the one that is due, or NO_CM_EVENT.
int faults_on_cm_event(int due);
struct sabotage faults_on_work(enum ibv_wr_opcode opcode, uint32_t length);

void faults_add(const struct rule *rule);
void faults_heal(void);
unsigned conditions_in_force(pid_t pid);
