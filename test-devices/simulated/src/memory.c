// Protection domains and memory regions. A key is a region's slot, with a count of the slot's uses above it.
#include "host.h"
#include <sys/mman.h>

#undef ibv_reg_mr

#define WRITABLE (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_MW_BIND)

struct mr {
    struct ibv_mr ibv;
    struct object object;
};

static struct pool region_slots = {.capacity = MAX_REGIONS};

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) {
    LOCK_FOR_CALL(__func__);
    int error = refusal(__func__, &CONTEXT(context)->object);
    if (error)
        return fail_null(error);
    struct pd *pd = NEW_OBJECT(struct pd, KIND_PD);
    static uint32_t made;
    pd->ibv.context = context;
    pd->first_port = 2 * made++ % MAX_PORTS;
    CONTEXT(context)->object.children++;
    return &pd->ibv;
}

int ibv_dealloc_pd(struct ibv_pd *pd) {
    LOCK_FOR_CALL(__func__);
    int error = refusal_to_destroy(__func__, &PD(pd)->object);
    if (error)
        return error;
    CONTEXT(pd->context)->object.children--;
    object_free(&PD(pd)->object);
    return 0;
}

static size_t page_offset(uint64_t address) {
    return address % getpagesize();
}

static size_t whole_pages(const void *start, size_t length) {
    return roundup(page_offset((uintptr_t)start) + length, (size_t)getpagesize());
}

static bool fits_memlock(size_t bytes) {
    return node->counters[PINNED] + node->counters[QUEUE_BYTES] + bytes <= fabric->traits.memlock;
}

bool queue_pin(struct object *object, size_t entries, size_t entry_bytes) {
    if (!fabric->traits.mlx4 && !fabric->traits.mlx5 && !fabric->traits.iwarp)
        return true;
    size_t bytes = getpagesize();
    while (bytes < entries * entry_bytes)
        bytes *= 2;
    if (!fits_memlock(bytes))
        return false;
    node->counters[QUEUE_BYTES] += object->queue_bytes = bytes;
    return true;
}

// Fails where pinning would: on a hole, past the end of a file, or without the right to write.
static bool fault_in(char *start, size_t length, bool for_writing) {
    return madvise(start - page_offset((uintptr_t)start), whole_pages(start, length),
                   for_writing ? MADV_POPULATE_WRITE : MADV_POPULATE_READ) == 0;
}

static int check_registration(void *start, size_t length, uint64_t iova, unsigned access) {
    const struct traits *traits = &fabric->traits;
    if (length == 0 || length > traits->max_mr_size || iova + length < iova ||
        page_offset(iova) != page_offset((uintptr_t)start))
        return EINVAL;
    if (access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC) && !(access & IBV_ACCESS_LOCAL_WRITE))
        return EINVAL;
    if (node->counters[MRS] >= traits->max_mr)
        return ENOMEM;
    if (access & IBV_ACCESS_ON_DEMAND)
        return traits->mlx5 ? 0 : EOPNOTSUPP;
    if (traits->memlock == 0)
        return EPERM;
    return fits_memlock(whole_pages(start, length)) ? 0 : ENOMEM;
}

static uint32_t next_key(const struct region *region, uint32_t slot) {
    if (region->key && fabric->traits.mlx5)
        return region->key;
    uint32_t key = region->key ? region->key + MAX_REGIONS : slot + (self.slot * 127 + 1) * MAX_REGIONS;
    return key < MAX_REGIONS ? key + MAX_REGIONS : key;
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *start, size_t length, uint64_t iova, unsigned access) {
    begin_call(__func__);
    if (access & IBV_ACCESS_REMOTE_READ) // Buffers are registered once, at the start.
        link_spend(16000 + 0.06 * length);
    // Before the lock is taken, since this may read a whole file from disk.
    bool on_demand = access & IBV_ACCESS_ON_DEMAND;
    int error = check_registration(start, length, iova, access);
    if (!error && !on_demand && !fault_in(start, length, access & WRITABLE || fabric->traits.old_kernel))
        error = EFAULT;

    LOCK_HOST();
    if (refusal_if_freed(__func__, &PD(pd)->object)) // Only now, since another thread may have freed it meanwhile.
        return fail_null(EINVAL);
    uint32_t slot;
    if (error || (error = refusal(__func__, &PD(pd)->object)) ||
        (error = check_registration(start, length, iova, access)))
        return fail_null(error);
    if (!pool_take(&region_slots, fabric->traits.mlx5, &slot))
        return fail_null(ENOMEM);
    struct region *region = &node->regions[slot];
    uint32_t key = next_key(region, slot);
    struct mr *mr = NEW_OBJECT(struct mr, KIND_MR);
    mr->ibv = (struct ibv_mr){pd->context, pd, start, length, .handle = slot, .lkey = key, .rkey = key};
    PD(pd)->object.children++;
    node->counters[on_demand ? ODP_BYTES : PINNED] += whole_pages(start, length);
    node->counters[RELAXED_MRS] += !!(access & IBV_ACCESS_RELAXED_ORDERING);
    node->counters[PINNED_PEAK] = MAX(node->counters[PINNED_PEAK], node->counters[PINNED]);

    region->pd = PD(pd)->object.serial;
    region->iova = fabric->traits.ignores_iova ? (uintptr_t)start : iova;
    region->length = length;
    region->start = start;
    region->key = key;
    region->access = access;
    region->serial = mr->object.serial;
    return &mr->ibv;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *start, size_t length, int access) {
    return ibv_reg_mr_iova2(pd, start, length, (uintptr_t)start, access);
}

int ibv_dereg_mr(struct ibv_mr *ibv) {
    LOCK_FOR_CALL(__func__);
    struct mr *mr = (struct mr *)ibv;
    int error = refusal_to_destroy(__func__, &mr->object);
    if (error)
        return error;
    struct region *region = &node->regions[ibv->handle];
    region->serial = 0;
    struct qp *qp;
    if (region->access & WRITABLE)
        for (uint32_t slot = 0; (qp = qp_next(&slot));)
            transfer_call_off(qp, mr->object.serial);
    node->counters[region->access & IBV_ACCESS_ON_DEMAND ? ODP_BYTES : PINNED] -=
        whole_pages(region->start, region->length);
    node->counters[RELAXED_MRS] -= !!(region->access & IBV_ACCESS_RELAXED_ORDERING);
    pool_give(&region_slots, fabric->traits.mlx5, ibv->handle);
    PD(ibv->pd)->object.children--;
    object_free(&mr->object);
    return 0;
}

int refusal_if_key_freed(const char *call, const struct ibv_sge *buffer) {
    const struct region *region = &node->regions[buffer->lkey % MAX_REGIONS];
    if (region->serial || !region->key || region->key != buffer->lkey || buffer->length == 0)
        return 0;
    report_freed_use(call, "with the key of a freed", KIND_MR);
    return EINVAL;
}

bool span_find(const struct node *owner, uint64_t pd, struct ibv_sge range, unsigned access, struct span *span) {
    *span = (struct span){0};
    if (range.length == 0) // Devices look at no key then.
        return true;
    const struct region *region = span->region = &owner->regions[range.lkey % MAX_REGIONS];
    span->serial = region->serial;
    uint64_t offset = range.addr - region->iova;
    span->start = region->start + offset;
    return span->serial && region->key == range.lkey && region->pd == pd && (region->access & access) == access &&
           offset < region->length && range.length <= region->length - offset && span_is_valid(span);
}

bool span_is_valid(const struct span *span) {
    atomic_thread_fence(memory_order_acquire); // What was read of the region must come before this check.
    return !span->region || span->region->serial == span->serial;
}

int advise_mr(struct ibv_pd *pd, enum ibv_advise_mr_advice advice, uint32_t flags, struct ibv_sge *list, uint32_t n) {
    begin_call("ibv_advise_mr");
    if (refusal_if_freed("ibv_advise_mr", &PD(pd)->object))
        return EINVAL;
    int error = fabric->traits.mlx5 ? refusal("ibv_advise_mr", &PD(pd)->object) : EOPNOTSUPP;
    if (error || flags & ~IBV_ADVISE_MR_FLAG_FLUSH)
        return error ? error : EINVAL;
    bool for_writing = advice == IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE;
    unsigned access = IBV_ACCESS_ON_DEMAND | (for_writing ? IBV_ACCESS_LOCAL_WRITE : 0);
    for (uint32_t i = 0; i < n; i++) {
        if (refusal_if_key_freed("ibv_advise_mr", &list[i]))
            return EINVAL;
        struct span span;
        if (!span_find(node, PD(pd)->object.serial, list[i], access, &span)) {
            violation("ibv_advise_mr outside any on-demand region with key %#x and the access advised", list[i].lkey);
            return EFAULT;
        }
        if (advice != IBV_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT)
            fault_in(span.start, list[i].length, for_writing);
        node->counters[PREFETCHES]++;
    }
    return 0;
}
