/* Hits while the daemon does long work for someone else, and how that work grows with the cache. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/filled.h"
#include "bench/groups.h"
#include "protocol/request.h"

enum { PROBES = 300, UPLOADS = 300, SMALL = 10000, LARGE = 100000 };

#define LEAST_PAUSE (2 * MILLISECOND)

/* Each is on disk alone when a daemon has just started; the first is then asked for again. */
static wj_request *probes[PROBES + 1];

struct figures {
    int64_t time;
    int64_t from_memory, from_disk; /* p99 */
    uint64_t peak;
};

static void do_import(size_t entries)
{
    WARMJIT("import", text("%zu.wjb", entries));
}

static void do_verify(size_t entries)
{
    if (harness_number(WORDS("verify"), "entries") < entries)
        die("the cache has not been filled");
}

static void do_export(size_t entries)
{
    WARMJIT("export", text("%zu-again.wjb", entries));
}

static void do_gc(size_t entries)
{
    uint64_t half = harness_number(WORDS("stats"), "bytes") / 2;
    if (harness_number(WORDS("gc", "--max-size", text("%lluK", (unsigned long long)half >> 10)),
                       "removed_entries") < entries / 4)
        die("gc has removed too little");
}

static void do_clear(size_t entries)
{
    if (harness_number(WORDS("clear"), "removed_entries") < entries / 4)
        die("clear has removed too little");
}

static void warm(size_t count)
{
    harness_write("uploads.plan", text("upload.cu --arch sm_90 -DN={1..%zu}\n", count));
    WARMJIT("warm", "uploads.plan");
}

static void do_uploads(size_t count)
{
    uint64_t goal = harness_number(WORDS("stats"), "remote_stores") + count;
    char *directory = text("%s/remote%zu", getcwd(NULL, 0), count);
    time_running(WORDS("mkdir", "-m", "700", directory), NULL, NULL);
    setenv("WARMJIT_REMOTE", text("file://%s", directory), 1);
    warm(count);
    while (harness_number(WORDS("stats"), "remote_stores") < goal)
        usleep(10000);
}

static void do_largest_request(size_t size)
{
    struct kernel kernel = make_saxpy();
    kernel.source = text("%s/*%*s*/", kernel.source, (int)size - 4096, "");
    time_request(request_for(&kernel), WJ_CACHE_MISS, NULL);
}

static void do_nothing(size_t seconds)
{
    sleep((unsigned)seconds);
}

/* The probes are spread over the first `span` of the work, or over none of it if that is 0. */
static struct figures measure(void (*work)(size_t), size_t amount, int64_t span)
{
    int64_t *time =
        mmap(NULL, sizeof *time, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    WARMJIT("stop");
    WARMJIT("import", "probes.wjb");
    for (size_t i = 0; i <= PROBES; i++) /* which makes them the last to be removed */
        time_request(probes[i], WJ_CACHE_HIT, NULL);
    WARMJIT("stop");
    time_request(probes[0], WJ_CACHE_HIT, NULL);
    pid_t child = time == MAP_FAILED ? -1 : fork();
    if (child < 0)
        die("cannot fork");
    if (!child) {
        int64_t start = clock_now();
        work(amount);
        *time = clock_now() - start;
        _exit(EXIT_SUCCESS);
    }
    struct buffer from_memory = {0}, from_disk = {0};
    int64_t pause = span / PROBES > LEAST_PAUSE ? span / PROBES : LEAST_PAUSE;
    int64_t end = clock_now() + span;
    for (size_t i = 1; i <= PROBES && clock_now() < end && !*(volatile int64_t *)time; i++) {
        usleep((unsigned)(pause / 2000));
        sample_add(&from_memory, time_request(probes[0], WJ_CACHE_HIT, NULL));
        usleep((unsigned)(pause / 2000));
        sample_add(&from_disk, time_request(probes[i], WJ_CACHE_HIT, NULL));
    }
    await_success(child);
    struct figures figures = {.time = *time, .peak = harness_daemon_memory("VmHWM:")};
    if (span) {
        figures.from_memory = sample_quantile(&from_memory, 0.99);
        figures.from_disk = sample_quantile(&from_disk, 0.99);
    }
    buffer_free(&from_memory);
    buffer_free(&from_disk);
    munmap(time, sizeof *time);
    return figures;
}

static void put_hits(const char *work, struct figures busy, struct figures quiet)
{
    row_within(text("Hit from memory during %s, p99", work), busy.from_memory, "A quiet daemon",
               quiet.from_memory, 5);
    row_within("The same from disk", busy.from_disk, "A quiet daemon", quiet.from_disk, 5);
}

static void prepare(void)
{
    for (size_t i = 0; i <= PROBES; i++) {
        struct kernel kernel = make_saxpy();
        probes[i] = cached_request(&kernel);
    }
    WARMJIT("export", "probes.wjb");
    WARMJIT("stop");
    filled_bundle_write("probes.wjb", text("%d.wjb", SMALL), SMALL, false);
    filled_bundle_write("probes.wjb", text("%d.wjb", LARGE), LARGE, false);
    harness_write("upload.cu", "__global__ void k(int *p) { *p = N; }\n");
}

static void compare_work_on_the_store(struct figures quiet)
{
    static const struct {
        const char *name;
        void (*run)(size_t entries);
    } works[] = {{"import", do_import},
                 {"verify", do_verify},
                 {"export", do_export},
                 {"gc", do_gc},
                 {"clear", do_clear}};
    uint64_t small_peak = 0, large_peak = 0;
    for (size_t i = 0; i < COUNT_OF(works); i++) {
        harness_use_cache("upkeep-small");
        struct figures small = measure(works[i].run, SMALL, 0);
        WARMJIT("stop");
        harness_use_cache("upkeep-large");
        /* The probes must be over before `clear` has come to their entries. */
        struct figures large = measure(works[i].run, LARGE, 5 * small.time);
        WARMJIT("stop");
        const char *name = text("`%s`", works[i].name);
        row_within(text("%s, 100,000 entries", name), large.time, "10 times 10,000",
                   10 * small.time, 1.2);
        put_hits(name, large, quiet);
        small_peak = small.peak > small_peak ? small.peak : small_peak;
        large_peak = large.peak > large_peak ? large.peak : large_peak;
    }
    if (small_peak)
        row_amount("The daemon's memory at its peak, in all of those", large_peak, "With 10,000",
                   small_peak, NULL, 0);
}

void bench_upkeep(void)
{
    prepare();
    struct figures quiet = measure(do_nothing, 4, 4 * SECOND);
    warm(UPLOADS);
    struct figures few = measure(do_uploads, UPLOADS / 10, 0);
    struct figures many = measure(do_uploads, UPLOADS, 10 * few.time);
    row_within("300 uploads to a shared directory", many.time, "10 times 30", 10 * few.time, 1.2);
    put_hits("uploads", many, quiet);
    put_hits("a request of 256 MiB", measure(do_largest_request, SOURCE_LIMIT, 3 * SECOND), quiet);
    WARMJIT("stop");
    compare_work_on_the_store(quiet);
    for (size_t i = 0; i <= PROBES; i++)
        wj_request_free(probes[i]);
}
