/* The group `load`: hits while the daemon is busy or has many clients, and the daemon's memory. */
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/direct.h"
#include "bench/groups.h"
#include "bench/raw.h"
#include "common/files.h"

enum {
    FEW = 8,
    MANY = 1024,
    REQUESTS = 32 * MANY,
    PACED_HITS = 2000,
    JOB_LIMIT = 1024,
    LARGE_SOURCE = 16 << 20,
    LARGE_RESULTS = 40,
    IDLE_GOAL = 30000000,
    LOAD_GOAL = 150 << 20,
};

/* Forks a process that compiles until killed, and returns its pid. Each kernel has a new macro
 * whose name starts with an underscore, so that no snapshot applies. */
static pid_t start_compiling(bool in_daemon)
{
    pid_t child = fork();
    if (child < 0)
        die("cannot fork");
    if (child)
        return child;
    for (unsigned round = 0;; round++) {
        struct kernel kernel = make_cub();
        kernel.options[3] = text("-D_LOAD=%d%u", getpid(), round);
        if (in_daemon)
            time_request(request_for(&kernel), WJ_CACHE_MISS, NULL);
        else
            time_direct(direct_open_nvrtc(), &kernel, &(struct buffer){0});
    }
}

static void await_compiling(uint64_t count)
{
    while (harness_number(WORDS("status"), "compiling") != count)
        usleep(20000);
}

/* Times hits while every core compiles, in the daemon or outside. There is a pause before each hit,
 * as between a program's kernels. */
static void sample_hits_beside(const wj_request *request, bool in_daemon, struct samples *samples)
{
    pid_t load[JOB_LIMIT];
    uint64_t jobs = harness_number(WORDS("status"), "jobs");
    if (jobs > JOB_LIMIT)
        jobs = JOB_LIMIT;
    for (size_t i = 0; i < jobs; i++)
        load[i] = start_compiling(in_daemon);
    await_compiling(in_daemon ? jobs : 0);
    for (int i = 0; i < PACED_HITS; i++) {
        usleep(500);
        sample_add(samples, time_request(request, WJ_CACHE_HIT, NULL));
    }
    for (size_t i = 0; i < jobs; i++) {
        kill(load[i], SIGKILL);
        waitpid(load[i], NULL, 0);
    }
    await_compiling(0);
}

static void while_busy(const wj_request *request)
{
    struct samples inside = {0};
    struct samples outside = {0};
    for (int round = 0; round < SLOW_ROUNDS; round++) {
        sample_hits_beside(request, true, &inside);
        sample_hits_beside(request, false, &outside);
    }
    row_within("Hits while every worker is busy, p99", sample_quantile(&inside, 0.99),
               "The same compiles outside the daemon", sample_quantile(&outside, 0.99), 2);
    ARRAY_FREE(&inside);
    ARRAY_FREE(&outside);
}

/* Runs `count` clients, each of which asks again as soon as its answer comes. Returns the mean time
 * for a hit. */
static int64_t time_clients(const struct traffic *traffic, int count)
{
    int sockets[MANY];
    int poller = epoll_create1(EPOLL_CLOEXEC);
    for (int i = 0; i < count; i++) {
        sockets[i] = raw_connect();
        epoll_ctl(poller, EPOLL_CTL_ADD, sockets[i],
                  &(struct epoll_event){EPOLLIN, {.fd = sockets[i]}});
    }
    int64_t start = clock_now();
    int sent = 0;
    for (; sent < count; sent++)
        file_write_fd(sockets[sent], buffer_span(&traffic->request));
    for (int answered = 0; answered < REQUESTS;) {
        struct epoll_event events[FEW];
        for (int ready = epoll_wait(poller, events, FEW, -1); ready-- > 0; answered++) {
            raw_receive(events[ready].data.fd);
            if (sent++ < REQUESTS)
                file_write_fd(events[ready].data.fd, buffer_span(&traffic->request));
        }
    }
    int64_t time = clock_now() - start;
    while (count)
        close(sockets[--count]);
    close(poller);
    return time / REQUESTS;
}

static void many_clients(const wj_request *request)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    struct traffic traffic = raw_traffic(request);
    struct samples few = {0};
    struct samples many = {0};
    for (int round = 0; round < QUICK_ROUNDS; round++) {
        sample_add(&few, time_clients(&traffic, FEW));
        sample_add(&many, time_clients(&traffic, MANY));
    }
    /* The goal is to keep 0.8 times the throughput. */
    row_within("Time for each hit, with 1,024 clients asking", sample_median(&many), "With 8",
               sample_median(&few), 1.25);
    buffer_free(&traffic.request);
}

/* Gives the daemon more results than fit in its memory cache, and then 1 GiB of requests at once.
 */
static void fill_memory(void)
{
    for (int i = 0; i < LARGE_RESULTS; i++) {
        struct kernel table = {"table.cu",
                               text("__device__ int table[1 << 20] = {%u};", next_serial()),
                               {"-arch=sm_90"}};
        wj_request_free(cached_request(&table));
    }
    struct kernel kernel = make_saxpy();
    kernel.source = text("%s/*%*s*/", kernel.source, LARGE_SOURCE, "");
    wj_request *request = request_for(&kernel);
    time_ranks(request, RANKS);
    wj_request_free(request);
}

static void memory(void)
{
    fill_memory();
    uint64_t peak = harness_daemon_memory("VmHWM:");
    if (!peak) {
        row_skipped("The daemon's memory", "this kernel does not report it");
        return;
    }
    row_amount("The daemon's memory at its peak, under all that load", peak, "The limit", LOAD_GOAL,
               NULL, 1);
    sleep(12); /* the daemon gives memory back after ten quiet seconds */
    row_amount("The daemon's memory when idle again", harness_daemon_memory("VmRSS:"), "The limit",
               IDLE_GOAL, NULL, 1);
}

void bench_load(void)
{
    struct kernel kernel = make_cub();
    wj_request *request = cached_request(&kernel);
    while_busy(request);
    many_clients(request);
    memory();
    wj_request_free(request);
}
