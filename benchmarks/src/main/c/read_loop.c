// The limit for a fetch: the READs that the transport would post, with every address known and nothing delivered.
//
//   read-loop serve ADDRESS FILE...      prints PORT and each file's ADDRESS KEY, and serves until its input ends
//   read-loop read ADDRESS BLOCK_BYTES PARTITIONS PORT [ADDRESS KEY]...
//                                        reads every block for each line of input, and prints Shape's digest if
//                                        the line is "true", else 0
#include <fcntl.h>
#include <inttypes.h>
#include <netdb.h>
#include <rdma/rdma_cma.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// The transport's defaults.
enum { QUEUE_DEPTH = 128, READ_DEPTH = 16, MAX_CHAIN = 64, TIMEOUT_MS = 30000 };
enum { MAX_CHAIN_BYTES = 256 << 10, MAX_READ_BYTES = 1 << 20, WINDOW_BYTES = 4 << 20 };

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MUST(condition) ((condition) ? (void)0 : (perror("read-loop: " #condition), exit(1)))

struct reader {
    struct rdma_cm_id *id;
    struct ibv_mr *window;
    uint64_t block_bytes, partitions, maps, *addresses, *keys;
};

static struct rdma_conn_param terms = {
    .responder_resources = READ_DEPTH, .initiator_depth = READ_DEPTH, .retry_count = 6};

static struct sockaddr *resolve(const char *address, const char *port) {
    struct addrinfo *found;
    MUST(!getaddrinfo(address, port, &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &found));
    return found->ai_addr;
}

static struct rdma_cm_id *await(struct rdma_event_channel *channel, enum rdma_cm_event_type expected) {
    struct rdma_cm_event *event;
    MUST(!rdma_get_cm_event(channel, &event) && event->event == expected);
    struct rdma_cm_id *id = event->id;
    rdma_ack_cm_event(event);
    return id;
}

static void create_queue_pair(struct rdma_cm_id *id, struct ibv_pd *domain) {
    struct ibv_comp_channel *channel = ibv_create_comp_channel(id->verbs);
    struct ibv_cq *queue = ibv_create_cq(id->verbs, QUEUE_DEPTH + 1, NULL, channel, 0);
    struct ibv_qp_init_attr attributes = {
        .send_cq = queue, .recv_cq = queue, .cap = {QUEUE_DEPTH, 1, 1, 1, 0}, .qp_type = IBV_QPT_RC};
    MUST(channel && queue && !rdma_create_qp(id, domain, &attributes));
}

static void serve(struct rdma_cm_id *listener, const char *address, char **files) {
    MUST(!rdma_bind_addr(listener, resolve(address, "0")) && !rdma_listen(listener, 1) && listener->verbs);
    struct ibv_pd *domain = ibv_alloc_pd(listener->verbs);
    MUST(domain);
    printf("%d", ntohs(rdma_get_src_port(listener)));
    for (; *files; files++) {
        int file = open(*files, O_RDWR);
        size_t size = lseek(file, 0, SEEK_END);
        void *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0);
        MUST(bytes != MAP_FAILED);
        struct ibv_mr *region = ibv_reg_mr(domain, bytes, size, IBV_ACCESS_REMOTE_READ);
        // Kernels up to 6.1 pin only what is writable.
        if (!region && !mprotect(bytes, size, PROT_READ | PROT_WRITE))
            region = ibv_reg_mr(domain, bytes, size, IBV_ACCESS_REMOTE_READ);
        MUST(region);
        printf(" %" PRIuPTR " %u", (uintptr_t)bytes, region->rkey);
    }
    puts("");
    struct rdma_cm_id *id = await(listener->channel, RDMA_CM_EVENT_CONNECT_REQUEST);
    create_queue_pair(id, domain);
    MUST(!rdma_accept(id, &terms));
    await(listener->channel, RDMA_CM_EVENT_ESTABLISHED);
    while (getchar() != EOF) {
    }
}

// Sleeps rather than spins, since a software device needs the CPU.
static uint64_t await_completion(struct ibv_cq *queue) {
    struct ibv_wc completion;
    for (bool armed = false; !ibv_poll_cq(queue, 1, &completion); armed = !armed) {
        void *unused;
        MUST(armed ? !ibv_get_cq_event(queue->channel, &queue, &unused) : !ibv_req_notify_cq(queue, 0));
        if (armed)
            ibv_ack_cq_events(queue, 1);
    }
    MUST(completion.status == IBV_WC_SUCCESS);
    return completion.wr_id;
}

// Where a READ starts, counting through all the files. Reducers come in turn, and each reads every map.
static uint64_t position_of(const struct reader *reader, uint64_t read_bytes, uint64_t read) {
    uint64_t block = read * read_bytes / reader->block_bytes;
    return (block % reader->maps * reader->partitions + block / reader->maps) * reader->block_bytes +
           read * read_bytes % reader->block_bytes;
}

static uint64_t read_all(const struct reader *reader, bool digests) {
    uint64_t size = MIN(reader->block_bytes, MAX_READ_BYTES), file_bytes = reader->partitions * reader->block_bytes;
    uint64_t total = reader->maps * file_bytes / size, depth = MIN(QUEUE_DEPTH, WINDOW_BYTES / size);
    uint64_t chain = MIN(MAX_CHAIN, (MAX_CHAIN_BYTES + size - 1) / size), digest = 0;
    char *window = reader->window->addr;
    struct ibv_send_wr requests[MAX_CHAIN], *refused;
    struct ibv_sge targets[MAX_CHAIN];
    for (uint64_t posted = 0, done = 0; done < total;) {
        uint64_t count = MIN(chain, total - posted);
        if (count && posted + count - done <= depth) {
            for (uint64_t i = 0; i < count; i++, posted++) {
                uint64_t position = position_of(reader, size, posted), map = position / file_bytes;
                targets[i] = (struct ibv_sge){(uintptr_t)window + posted % depth * size, size, reader->window->lkey};
                requests[i] = (struct ibv_send_wr){
                    .wr_id = posted,
                    .next = i + 1 < count ? &requests[i + 1] : NULL,
                    .sg_list = &targets[i],
                    .num_sge = 1,
                    .opcode = IBV_WR_RDMA_READ,
                    .send_flags = i + 1 < count ? 0 : IBV_SEND_SIGNALED,
                    .wr.rdma = {reader->addresses[map] + position % file_bytes, reader->keys[map]},
                };
            }
            MUST(!ibv_post_send(reader->id->qp, requests, &refused));
            continue;
        }
        for (uint64_t last = await_completion(reader->id->qp->send_cq); done <= last; done++) {
            const uint64_t *words = (uint64_t *)(window + done % depth * size);
            for (uint64_t i = 0, first = position_of(reader, size, done); digests && i < size / 8; i++)
                digest += words[i] * (first + 8 * i + 1);
        }
    }
    return digest;
}

static void read_on_demand(struct rdma_cm_id *id, int count, char **words) {
    struct reader reader = {.id = id, .block_bytes = atol(words[1]), .partitions = atol(words[2])};
    reader.maps = (count - 4) / 2;
    MUST((reader.addresses = calloc(reader.maps, 8)) && (reader.keys = calloc(reader.maps, 8)));
    for (uint64_t map = 0; map < reader.maps; map++) {
        reader.addresses[map] = atol(words[4 + 2 * map]);
        reader.keys[map] = atol(words[5 + 2 * map]);
    }
    MUST(!rdma_resolve_addr(id, NULL, resolve(words[0], words[3]), TIMEOUT_MS));
    await(id->channel, RDMA_CM_EVENT_ADDR_RESOLVED);
    MUST(!rdma_resolve_route(id, TIMEOUT_MS));
    await(id->channel, RDMA_CM_EVENT_ROUTE_RESOLVED);
    struct ibv_pd *domain = ibv_alloc_pd(id->verbs);
    int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE;
    MUST(domain && (reader.window = ibv_reg_mr(domain, aligned_alloc(4096, WINDOW_BYTES), WINDOW_BYTES, access)));
    create_queue_pair(id, domain);
    MUST(!rdma_connect(id, &terms));
    await(id->channel, RDMA_CM_EVENT_ESTABLISHED);
    for (char line[16]; fgets(line, sizeof line, stdin);)
        printf("%" PRId64 "\n", (int64_t)read_all(&reader, !strcmp(line, "true\n")));
}

int main(int count, char **words) {
    bool serves = count > 3 && !strcmp(words[1], "serve");
    if (!serves && (count < 8 || strcmp(words[1], "read"))) {
        fputs("read-loop: bin/benchmark runs this; read_loop.c describes the arguments\n", stderr);
        return 2;
    }
    setlinebuf(stdout);
    struct rdma_event_channel *channel = rdma_create_event_channel();
    struct rdma_cm_id *id;
    MUST(channel && !rdma_create_id(channel, &id, NULL, RDMA_PS_TCP));
    if (serves)
        serve(id, words[2], words + 3);
    else
        read_on_demand(id, count - 2, words + 2);
    _exit(0); // The kernel frees it all, and the simulated device would list it as leaked.
}
