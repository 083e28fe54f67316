// rdma-sim: the control tool.
#include "specs.h"
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static const char help[] =
    "Controls the simulated RDMA fabric in $RDMA_SIM_DIR.\n"
    "\n"
    "  rdma-sim profile LIST    behave like these devices; only while no resources are open\n"
    "  rdma-sim fault SPEC...   add fault rules\n"
    "  rdma-sim faults          list every fault but slow-call, each usable as a SPEC\n"
    "  rdma-sim heal            remove all rules, and bring the port and the device back\n"
    "  rdma-sim status [PID]    print counters, of one process or summed over the live ones\n"
    "  rdma-sim reset           zero the counters and violations; peaks start again from what is pinned\n"
    "  rdma-sim init            make the fabric from $RDMA_SIM_PROFILE and $RDMA_SIM_FAULTS; `run` does this\n"
    "  rdma-sim audit           fail on a violation since `reset`, or any use of a freed object; `run` does this\n"
    "\n"
    "Profiles, joined by commas:\n"
    "  default         like Soft-RoCE\n"
    "  mlx4            a small region gives wrong bytes unless its iova equals its address, modulo 2 GiB\n"
    "  mlx5            a freed key goes to the next registration; on-demand paging; READ depth 16\n"
    "  iwarp           READ targets need REMOTE_WRITE; no immediate data, RNR retry or min_rnr_timer\n"
    "  mana            no SRQ or ibv_query_qp; CQs of 2048; a listener's first request is rejected\n"
    "  erdma           iwarp with immediate data, no SRQ, and only IPv4\n"
    "  no-srq          no shared receive queues\n"
    "  low-limits      small queues, messages and regions; READ depth 4\n"
    "  old-kernel      registering a read-only mapping gives EFAULT\n"
    "  memlock=BYTES   ENOMEM once a process would pin more; takes k, m or g\n"
    "  many-devices    unusable devices are listed first, and have all addresses but loopback\n"
    "  ignores-iova    a region keeps its virtual address, whatever iova is asked for\n"
    "  link=GBPS       work takes the time that it would on a port of 100, 200 or 400 Gb/s, slowed down\n"
    "  slowdown=K      by this factor (200); wake-us=N is the time to wake a thread (10); bond gives two ports\n"
    "  hollow          long transfers succeed without their bytes, so that only the program's own CPU is left\n"
    "\n"
    "Faults:\n"
    "  call=NAME[,errno=E]     the call fails; each work request of a chain counts as one call\n"
    "  slow-call=NAME,ms=N     the call sleeps N ms at its start, holding no lock\n"
    "  cm=EVENT                this event comes in place of the one due; cm=SILENT for none\n"
    "  completion=STATUS       a work request fails, and its QP with it\n"
    "  completion=LATE,ms=N    the data moves, but the completion comes N ms after posting\n"
    "  completion=NEVER        the work request and all behind it stay outstanding\n"
    "  late-write,ms=N         a READ lands and completes N ms after posting, unless its QP is destroyed\n"
    "  corrupt[,min=N][,max=N] one bit of a READ or WRITE of so many bytes flips, with a success status\n"
    "  garble                  the same for a SEND, or for a WRITE's immediate data\n"
    "  port-down               PORT_ERR; traffic runs out of retries, and new connections fail\n"
    "  blackhole               the port looks active, but nothing completes and no CM event comes\n"
    "  failover                ADDR_CHANGE on every bound id, once\n"
    "  device-removal          DEVICE_REMOVAL and DEVICE_FATAL; old objects can only be destroyed\n"
    "\n"
    "Options of any fault:\n"
    "  ,skip=N    let the first N occasions pass      ,count=N   fire at most N times\n"
    "  ,rate=P    fire on this share of occasions     ,seed=S    choose which ones\n"
    "  ,pid=PID   only in this process\n"
    "The last four faults begin at once or, given skip or rate, at a work request.\n"
    "\n"
    "Example: rdma-sim fault completion=RETRY_EXC_ERR,skip=10,count=1\n";

static void open_fabric(bool create) {
    if (!getenv("RDMA_SIM_DIR"))
        die("RDMA_SIM_DIR is not set: start your command with test-devices/simulated/run");
    if (!fabric_open(create))
        die("can't %s %s (%m): get a fresh fabric from test-devices/simulated/run", create ? "make" : "open",
            fabric_path);
    fabric_lock(F_SETLKW, F_WRLCK, LOCK_CONTROL, 1);
}

// Adds all of the rules or none.
static void add_rules(char **specs, size_t count) {
    static struct rule rules[MAX_RULES];
    if (fabric->rule_count + count > MAX_RULES)
        die("a fabric holds at most %d fault rules: `rdma-sim heal` removes the old ones", MAX_RULES);
    for (size_t i = 0; i < count; i++)
        parse_rule(specs[i], &rules[i]);
    for (size_t i = 0; i < count; i++)
        faults_add(&rules[i]);
}

static void init(void) {
    char *profiles = getenv("RDMA_SIM_PROFILE"), *faults = getenv("RDMA_SIM_FAULTS");
    fabric->traits = parse_profiles(profiles && *profiles ? profiles : NULL);
    for (char *spec; (spec = strsep(&faults, " \t\n"));)
        if (*spec)
            add_rules(&spec, 1);
}

static void set_profile(char *list) {
    struct traits traits = parse_profiles(list);
    for (uint32_t slot = 0; slot < MAX_MEMBERS; slot++) {
        if (!member_alive(member_at(slot)))
            continue;
        for (enum counter kind = PDS; kind <= CHANNELS; kind++)
            if (fabric->nodes[slot].counters[kind])
                die("can't change the profile while pid %d has %s=%lu: close its resources first",
                    fabric->members[slot].pid, counter_names[kind], fabric->nodes[slot].counters[kind]);
    }
    fabric->traits = traits;
}

// A process that has not used the device has nothing open, so its counters are all 0.
static void print_status(pid_t only) {
    uint64_t sums[COUNTERS] = {0};
    for (uint32_t slot = 0; slot < MAX_MEMBERS; slot++)
        if (member_alive(member_at(slot)) && (!only || fabric->members[slot].pid == only))
            for (enum counter counter = 0; counter < COUNTERS; counter++)
                sums[counter] += fabric->nodes[slot].counters[counter];
    for (enum counter counter = 0; counter < COUNTERS; counter++)
        printf("%s=%lu\n", counter_names[counter], sums[counter]);
    for (uint32_t i = 0; i < fabric->rule_count; i++) // `fired` goes on counting past `count`.
        printf("rule.%u=%lu\n", i, MIN(fabric->rules[i].fired, fabric->rules[i].count));
    uint64_t violations = fabric->violations;
    printf("faults_fired=%lu\nviolations=%lu\n", fabric->faults_fired, violations);
    for (uint64_t i = 0; i < violations && i < MAX_VIOLATION_TEXTS; i++)
        printf("violation=%s\n", fabric->violation_texts[i]);
}

static void reset(void) {
    for (uint32_t slot = 0; slot < MAX_MEMBERS; slot++) {
        if (!member_alive(member_at(slot)))
            continue;
        _Atomic uint64_t *counters = fabric->nodes[slot].counters;
        counters[PINNED_PEAK] = counters[PINNED];
        for (enum counter counter = PREFETCHES; counter < COUNTERS; counter++)
            counters[counter] = 0;
    }
    fabric->faults_fired = fabric->violations = 0;
}

static void audit(void) {
    if (fabric->freed_uses)
        die("the run fails: it used freed objects (calls: %lu), first in %s", fabric->freed_uses,
            fabric->first_freed_use);
    if (fabric->violations)
        die("the run fails: it left violations=%lu, first in %s", fabric->violations, fabric->violation_texts[0]);
}

static bool is_command(char **argv, int argc, const char *name, int min_arguments, int max_arguments) {
    if (strcmp(argv[1], name) != 0)
        return false;
    if (argc - 2 < min_arguments || argc - 2 > max_arguments)
        die("too %s arguments for '%s': see `rdma-sim --help`", argc - 2 < min_arguments ? "few" : "many", name);
    return true;
}

int main(int argc, char **argv) {
    if (argc < 2)
        die("no command given: see `rdma-sim --help`");
    if (is_command(argv, argc, "--help", 0, 0) || is_command(argv, argc, "-h", 0, 0)) {
        fputs(help, stdout);
    } else if (is_command(argv, argc, "faults", 0, 0)) {
        print_fault_specs();
    } else if (is_command(argv, argc, "init", 0, 0)) {
        open_fabric(true);
        init();
    } else if (is_command(argv, argc, "profile", 1, 1)) {
        open_fabric(false);
        set_profile(argv[2]);
    } else if (is_command(argv, argc, "fault", 1, INT_MAX)) {
        open_fabric(false);
        add_rules(argv + 2, argc - 2);
    } else if (is_command(argv, argc, "heal", 0, 0)) {
        open_fabric(false);
        faults_heal();
    } else if (is_command(argv, argc, "status", 0, 1)) {
        open_fabric(false);
        print_status(argc > 2 ? parse_number("PID", argv[2], 1, INT_MAX) : 0);
    } else if (is_command(argv, argc, "reset", 0, 0)) {
        open_fabric(false);
        reset();
    } else if (is_command(argv, argc, "audit", 0, 0)) {
        open_fabric(false);
        audit();
    } else {
        die("there is no command '%s': see `rdma-sim --help`", argv[1]);
    }
    return 0;
}
