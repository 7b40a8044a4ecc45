/* The group `upkeep`: hits while the daemon does long work such as `import` or `gc`, and how the
 * time of that work grows with the cache.
 *
 * Each round does the small job, then the large job with hits beside it, and then the same hits at
 * the same pace in a quiet daemon. Rounds go on until each p99 rests on FEWEST_HITS hits. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/filled.h"
#include "bench/groups.h"
#include "protocol/request.h"

enum { PROBES = 300, UPLOADS = 2000, SMALL = 10000, LARGE = 100000 };
enum { FEWEST_HITS = 1000, FEWEST_ROUNDS = 3, MOST_ROUNDS = 30 };

#define LEAST_PAUSE (2 * MILLISECOND)

/* The requests whose hits are timed. A new daemon has their entries only on disk, so each probe
 * gives one hit from disk. The first probe is asked for repeatedly, to give hits from memory. */
static wj_request *probes[PROBES + 1];

/* What the rounds have measured, for one kind of job. */
struct figures {
    struct samples times;
    struct samples from_memory, from_disk;
    uint64_t peak;
};

struct work {
    const char *name;
    void (*run)(size_t amount);
    struct figures small, large, quiet;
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
    char *directory = text("%s/remote%u", getcwd(NULL, 0), next_serial());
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

static void do_nothing(size_t nanoseconds)
{
    usleep((unsigned)(nanoseconds / 1000));
}

/* Runs work(amount) in a child, against a new daemon. Meanwhile times the probes, spread evenly
 * over the first `span` nanoseconds. A `span` of 0 times no probe. Adds to `figures`, and returns
 * the work's time. */
static int64_t measure(struct figures *figures, void (*work)(size_t), size_t amount, int64_t span)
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
    next_serial(); /* so that each child makes other kernels and directories */
    pid_t child = fork();
    if (child < 0)
        die("cannot fork");
    if (!child) {
        int64_t start = clock_now();
        work(amount);
        *time = clock_now() - start;
        _exit(EXIT_SUCCESS);
    }
    int64_t pause = span / PROBES;
    if (pause < LEAST_PAUSE)
        pause = LEAST_PAUSE;
    int64_t end = clock_now() + span;
    for (size_t i = 1; i <= PROBES && clock_now() < end && !*(volatile int64_t *)time; i++) {
        usleep((unsigned)(pause / 2000));
        sample_add(&figures->from_memory, time_request(probes[0], WJ_CACHE_HIT, NULL));
        usleep((unsigned)(pause / 2000));
        sample_add(&figures->from_disk, time_request(probes[i], WJ_CACHE_HIT, NULL));
    }
    await_success(child);
    int64_t taken = *time;
    munmap(time, sizeof *time);
    sample_add(&figures->times, taken);
    uint64_t peak = harness_daemon_memory("VmHWM:");
    figures->peak = MAX(figures->peak, peak);
    return taken;
}

/* Measures the large job with hits beside it, and then the same hits in a quiet daemon. */
static void measure_with_hits(struct work *work, size_t amount, int64_t span)
{
    measure(&work->large, work->run, amount, span);
    sync();
    measure(&work->quiet, do_nothing, (size_t)span, span);
}

static bool needs_another_round(const struct work *work)
{
    size_t rounds = work->large.times.count;
    bool lacks_hits = work->quiet.times.count && (work->large.from_disk.count < FEWEST_HITS ||
                                                  work->quiet.from_disk.count < FEWEST_HITS);
    if (lacks_hits && rounds == MOST_ROUNDS)
        die("too few hits have been timed during %s", work->name);
    return lacks_hits || rounds < FEWEST_ROUNDS;
}

static int64_t take_p99(struct samples *samples)
{
    int64_t p99 = sample_quantile(samples, 0.99);
    ARRAY_FREE(samples);
    return p99;
}

static void put_hits(struct work *work)
{
    row_within(text("Hit from memory during %s, p99", work->name),
               take_p99(&work->large.from_memory), "A quiet daemon",
               take_p99(&work->quiet.from_memory), 5);
    row_within("The same from disk", take_p99(&work->large.from_disk), "A quiet daemon",
               take_p99(&work->quiet.from_disk), 5);
    ARRAY_FREE(&work->large.times);
    ARRAY_FREE(&work->quiet.times);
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

/* Switches to the cache of this size. `import` starts from an empty cache, and every other command
 * starts from a copy of the database that the last import has filled. */
static void use_filled_cache(size_t entries, bool filling)
{
    harness_use_cache(text("upkeep-%zu", entries));
    const char *database = text("%s/cache.db", getenv("WARMJIT_DIR"));
    const char *copy = text("%zu.db", entries);
    WARMJIT("stop");
    if (filling)
        unlink(database);
    else if (access(copy, F_OK) == 0)
        time_running(WORDS("cp", copy, database), NULL, NULL);
    else
        time_running(WORDS("cp", database, copy), NULL, NULL);
    sync();
}

/* `clear` empties a cache of this size in a single step, and so leaves nothing to hit. */
static void store_work(struct work work)
{
    bool has_hits = work.run != do_clear;
    while (needs_another_round(&work)) {
        use_filled_cache(SMALL, work.run == do_import);
        int64_t small_time = measure(&work.small, work.run, SMALL, 0);
        WARMJIT("stop");
        use_filled_cache(LARGE, work.run == do_import);
        if (has_hits)
            measure_with_hits(&work, LARGE, 5 * small_time);
        else
            measure(&work.large, work.run, LARGE, 0);
        WARMJIT("stop");
    }
    row_within(text("%s, 100,000 entries", work.name), sample_median(&work.large.times),
               "10 times 10,000", 10 * sample_median(&work.small.times), 1.2);
    if (work.small.peak)
        row_amount(text("The daemon's peak memory in %s", work.name), work.large.peak,
                   "With 10,000", work.small.peak, NULL, 1.2);
    if (has_hits)
        put_hits(&work);
}

static void uploads(void)
{
    struct work work = {.name = "uploads", do_uploads};
    warm(UPLOADS);
    while (needs_another_round(&work)) {
        int64_t small_time = measure(&work.small, do_uploads, UPLOADS / 10, 0);
        measure_with_hits(&work, UPLOADS, 10 * small_time);
    }
    row_within("2,000 uploads to a shared directory", sample_median(&work.large.times),
               "10 times 200", 10 * sample_median(&work.small.times), 1.2);
    put_hits(&work);
}

static void largest_request(void)
{
    struct work work = {.name = "a request of 256 MiB", do_largest_request};
    while (needs_another_round(&work))
        measure_with_hits(&work, SOURCE_LIMIT, 3 * SECOND);
    put_hits(&work);
}

void bench_upkeep(void)
{
    prepare();
    store_work((struct work){.name = "`import`", do_import});
    store_work((struct work){.name = "`verify`", do_verify});
    store_work((struct work){.name = "`export`", do_export});
    store_work((struct work){.name = "`gc`", do_gc});
    store_work((struct work){.name = "`clear`", do_clear});
    use_filled_cache(LARGE, false);
    uploads();
    largest_request();
    for (size_t i = 0; i <= PROBES; i++)
        wj_request_free(probes[i]);
}
