// Decides when a fault rule fires. Its count of occasions is fabric-wide, so a seed repeats the same choices.
#include "fabric.h"
#include <errno.h>
#include <rdma/rdma_cma.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define EACH_RULE(rule) for (struct rule *rule = fabric->rules; rule < fabric->rules + fabric->rule_count; rule++)

static bool is_condition(const struct rule *rule) {
    return rule->fault <= FAILOVER;
}

static bool covers(const struct rule *rule, pid_t pid) {
    return !rule->pid || rule->pid == pid;
}

// The nth number of the SplitMix64 sequence.
static uint64_t nth_random(uint64_t seed, uint64_t n) {
    uint64_t x = seed + (n + 1) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

static bool fires(struct rule *rule) {
    if (!covers(rule, getpid()))
        return false;
    uint64_t occasion = rule->occasions++;
    if (occasion < rule->skip || (nth_random(rule->seed, occasion) >> 11) * 0x1p-53 >= rule->rate ||
        rule->fired++ >= rule->count)
        return false;
    fabric->faults_fired++;
    return true;
}

static void begin_condition(const struct rule *rule) {
    unsigned condition = CONDITION(rule->fault);
    for (uint32_t slot = 0; slot < MAX_MEMBERS; slot++) {
        struct member *member = &fabric->members[slot];
        if (!member_alive(member_at(slot)) || !covers(rule, member->pid))
            continue;
        // A failover is over at once; the others last until healed.
        if (rule->fault == FAILOVER || !(atomic_fetch_or(&member->conditions, condition) & condition))
            mailbox_send(&fabric->nodes[slot],
                         &(struct message){.kind = MSG_CONDITIONS, .conditions.raised = condition});
    }
}

unsigned conditions_in_force(pid_t pid) {
    unsigned conditions = 0;
    EACH_RULE(rule) {
        if (is_condition(rule) && rule->fault != FAILOVER && rule->fired && covers(rule, pid))
            conditions |= CONDITION(rule->fault);
    }
    return conditions;
}

void faults_add(const struct rule *template) {
    struct rule *rule = &fabric->rules[fabric->rule_count];
    *rule = *template;
    bool begins_now = is_condition(rule) && rule->skip == 0 && rule->rate == 1;
    if (is_condition(rule))
        rule->count = 1;
    rule->fired = begins_now;
    fabric->rule_count++;
    if (begins_now) {
        fabric->faults_fired++;
        begin_condition(rule);
    }
}

void faults_heal(void) {
    fabric->rule_count = 0;
    unsigned cleared[MAX_MEMBERS];
    for (uint32_t slot = 0; slot < MAX_MEMBERS; slot++)
        cleared[slot] = atomic_exchange(&fabric->members[slot].conditions, 0);
    // Everyone is told, and only now, since a healthy process may be waiting for one that was not.
    for (uint32_t slot = 0; slot < MAX_MEMBERS; slot++)
        if (member_alive(member_at(slot)))
            mailbox_send(&fabric->nodes[slot],
                         &(struct message){.kind = MSG_CONDITIONS, .conditions.cleared = cleared[slot]});
}

void faults_delay_call(const char *name) {
    uint64_t ms = 0;
    EACH_RULE(rule) {
        if (rule->fault == SLOW_CALL && strcmp(rule->call, name) == 0 && fires(rule))
            ms += rule->delay_ms;
    }
    struct timespec left = {ms / 1000, ms % 1000 * 1000000};
    while (ms && nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

int faults_on_call(const char *name) {
    EACH_RULE(rule) {
        if (rule->fault == FAILED_CALL && strcmp(rule->call, name) == 0 && fires(rule))
            return rule->value;
    }
    return 0;
}

int faults_on_cm_event(int due) {
    EACH_RULE(rule) {
        int replaces = rule->value == RDMA_CM_EVENT_ADDR_ERROR    ? RDMA_CM_EVENT_ADDR_RESOLVED
                       : rule->value == RDMA_CM_EVENT_ROUTE_ERROR ? RDMA_CM_EVENT_ROUTE_RESOLVED
                                                                  : RDMA_CM_EVENT_ESTABLISHED;
        if (rule->fault == WRONG_CM_EVENT && (rule->value == NO_CM_EVENT || replaces == due) && fires(rule))
            return rule->value;
    }
    return due;
}

static bool suits_work(const struct rule *rule, enum ibv_wr_opcode opcode, uint32_t length) {
    switch (rule->fault) {
    case FAILED_CALL:
    case SLOW_CALL:
    case WRONG_CM_EVENT:
        return false;
    case LATE_WRITE:
        return opcode == IBV_WR_RDMA_READ && length > 0;
    case CORRUPTION:
        return opcode != IBV_WR_SEND && opcode != IBV_WR_SEND_WITH_IMM && length > 0 && length >= rule->min_bytes &&
               length <= rule->max_bytes;
    case GARBLING:
        return opcode == IBV_WR_RDMA_WRITE_WITH_IMM || (opcode == IBV_WR_SEND && length > 0);
    default:
        return true;
    }
}

struct sabotage faults_on_work(enum ibv_wr_opcode opcode, uint32_t length) {
    struct sabotage sabotage = {0};
    EACH_RULE(rule) {
        if (!suits_work(rule, opcode, length) || !fires(rule))
            continue;
        if (is_condition(rule))
            begin_condition(rule);
        if (rule->fault == FAILED_COMPLETION)
            sabotage.status = rule->value;
        if (rule->fault == CORRUPTION || rule->fault == GARBLING) {
            sabotage.garbles_immediate = rule->fault == GARBLING && opcode != IBV_WR_SEND;
            sabotage.corrupts = !sabotage.garbles_immediate;
            sabotage.corrupt_bit = nth_random(~rule->seed, rule->fired) % (sabotage.corrupts ? 8ULL * length : 32);
        }
        if (rule->delay_ms > sabotage.delay_ms)
            sabotage.delay_ms = rule->delay_ms;
        sabotage.never_completes |= rule->fault == NO_COMPLETION;
        sabotage.lands_late |= rule->fault == LATE_WRITE;
    }
    return sabotage;
}
