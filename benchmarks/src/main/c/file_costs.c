// Preloaded into `bin/benchmark link`, whose clock runs slow: makes files take their time too. A thread that sleeps
// needs no core, so two cores can stand for many.
//
// A file's costs are in its path, in nanoseconds: .../costs-OPEN-READ-PER_MIB-PER_READAHEAD-WAKE/NAME.
// If they are zero, long reads move no bytes: on two cores, the copies would leave the event loop waiting.
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { DESCRIPTORS = 1 << 16, READAHEAD_BYTES = 128 << 10, LONG_READ_BYTES = 4096, SHORTEST_SLEEP = 200000 };

static struct costs { long open, read, per_mib, per_readahead, wake, hollow; } costs[DESCRIPTORS];

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static long times_blocked(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

// Sleeps overshoot, so short ones are saved up, and what was slept too long is made good.
static void spend(long nanoseconds, long wake) {
    static __thread long owed, blocked;
    // A thread that waited for this work was woken for it, and will wake the event loop afterwards.
    owed += nanoseconds + (times_blocked() == blocked ? 0 : 2 * wake);
    if (owed >= SHORTEST_SLEEP) {
        long start = now();
        nanosleep(&(struct timespec){owed / 1000000000, owed % 1000000000}, NULL);
        owed -= now() - start;
    }
    blocked = times_blocked();
}

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int fd = openat(AT_FDCWD, path, flags, flags & (O_CREAT | O_TMPFILE) ? va_arg(rest, mode_t) : 0);
    va_end(rest);
    if (fd < 0 || fd >= DESCRIPTORS)
        return fd;
    struct costs *its = &costs[fd];
    const char *folder = strstr(path, "/costs-");
    *its = (struct costs){0};
    if (folder && sscanf(folder, "/costs-%ld-%ld-%ld-%ld-%ld", &its->open, &its->read, &its->per_mib,
                         &its->per_readahead, &its->wake) == 5) {
        its->hollow = !its->read;
        spend(its->open, its->wake);
    }
    return fd;
}

ssize_t pread64(int fd, void *buffer, size_t length, off64_t offset) {
    static ssize_t (*real)(int, void *, size_t, off64_t);
    if (!real)
        real = dlsym(RTLD_NEXT, "pread64");
    const struct costs *its = fd >= 0 && fd < DESCRIPTORS ? &costs[fd] : NULL;
    if (its && its->hollow && length > LONG_READ_BYTES)
        return length;
    if (its && its->read)
        spend(its->read + (its->per_mib * length >> 20) +
                  its->per_readahead * ((length + READAHEAD_BYTES - 1) / READAHEAD_BYTES),
              its->wake);
    return real(fd, buffer, length, offset);
}
