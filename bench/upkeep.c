/* The group `upkeep`: hits while the daemon does long work such as `import` or `gc`, and how the
 * time of that work grows with the cache. A p99 here rests on at most 300 hits. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/filled.h"
#include "bench/groups.h"
#include "protocol/request.h"

enum { PROBES = 300, UPLOADS = 2000, SMALL = 10000, LARGE = 100000 };

#define LEAST_PAUSE (2 * MILLISECOND)

/* The requests whose hits are timed. A new daemon has their entries only on disk, so each probe
 * gives one hit from disk. The first probe is asked for repeatedly, to give hits from memory. */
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
    if (harness_number(WORDS("clear"), "removed_entries") < entries)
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

/* Runs work(amount) in a child, against a new daemon. Meanwhile times the probes, spread evenly
 * over the first `span` nanoseconds. A `span` of 0 times no probe. */
static struct figures measure(void (*work)(size_t), size_t amount, int64_t span)
{
    int64_t *time =
        mmap(NULL, sizeof *time, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    WARMJIT("stop");
    WARMJIT("import", "probes.wjb");
    for (size_t i = 0; i <= PROBES; i++) /* so that gc removes the probes last */
        time_request(probes[i], WJ_CACHE_HIT, NULL);
    WARMJIT("stop");
    time_request(probes[0], WJ_CACHE_HIT, NULL);
    if (time == MAP_FAILED)
        die("out of memory");
    pid_t child = fork();
    if (child < 0)
        die("cannot fork");
    if (!child) {
        int64_t start = clock_now();
        work(amount);
        *time = clock_now() - start;
        _exit(EXIT_SUCCESS);
    }
    struct samples from_memory = {0}, from_disk = {0};
    int64_t pause = span / PROBES;
    if (pause < LEAST_PAUSE)
        pause = LEAST_PAUSE;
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
    ARRAY_FREE(&from_memory);
    ARRAY_FREE(&from_disk);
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

struct store_work {
    const char *name;
    void (*run)(size_t entries);
    struct figures small, large;
};

/* Switches to the cache of this size. `import` fills the cache, and every other command starts from
 * a copy of the filled database. */
static void use_filled_cache(size_t entries, bool filling)
{
    harness_use_cache(text("upkeep-%zu", entries));
    if (filling)
        return;
    const char *database = text("%s/cache.db", getenv("WARMJIT_DIR"));
    const char *copy = text("%zu.db", entries);
    WARMJIT("stop");
    if (access(copy, F_OK) == 0)
        time_running(WORDS("cp", copy, database), NULL, NULL);
    else
        time_running(WORDS("cp", database, copy), NULL, NULL);
    sync();
}

static void measure_both_sizes(struct store_work *work)
{
    use_filled_cache(SMALL, work->run == do_import);
    work->small = measure(work->run, SMALL, 200 * MILLISECOND);
    WARMJIT("stop");
    use_filled_cache(LARGE, work->run == do_import);
    /* The probes must be over before `clear` has come to their entries. */
    work->large = measure(work->run, LARGE, 5 * work->small.time);
    WARMJIT("stop");
}

static void put_store_work(const struct store_work *work, struct figures quiet)
{
    const char *name = text("`%s`", work->name);
    row_within(text("%s, 100,000 entries", name), work->large.time, "10 times 10,000",
               10 * work->small.time, 1.2);
    if (work->small.peak)
        row_amount(text("The daemon's peak memory in %s", name), work->large.peak, "With 10,000",
                   work->small.peak, NULL, 1.2);
    put_hits(name, work->large, quiet);
}

void bench_upkeep(void)
{
    struct store_work works[] = {{.name = "import", do_import},
                                 {.name = "verify", do_verify},
                                 {.name = "export", do_export},
                                 {.name = "gc", do_gc},
                                 {.name = "clear", do_clear}};
    prepare();
    for (size_t i = 0; i < COUNT_OF(works); i++)
        measure_both_sizes(&works[i]);
    use_filled_cache(LARGE, false);
    struct figures quiet = measure(do_nothing, 4, 4 * SECOND);
    for (size_t i = 0; i < COUNT_OF(works); i++)
        put_store_work(&works[i], quiet);

    warm(UPLOADS);
    struct figures few = measure(do_uploads, UPLOADS / 10, 0);
    struct figures many = measure(do_uploads, UPLOADS, 10 * few.time);
    row_within("2,000 uploads to a shared directory", many.time, "10 times 200", 10 * few.time,
               1.2);
    put_hits("uploads", many, quiet);
    put_hits("a request of 256 MiB", measure(do_largest_request, SOURCE_LIMIT, 3 * SECOND), quiet);
    for (size_t i = 0; i <= PROBES; i++)
        wj_request_free(probes[i]);
}
