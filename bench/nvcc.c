/* The group `nvcc`: whole `warmjit nvcc` processes, compared with plain nvcc, ccache and sccache.
 */
#include <stdlib.h>
#include <unistd.h>

#include "bench/groups.h"
#include "bench/kernels.h"
#include "bench/nvcc_workload.h"
#include "bench/page.h"
#include "common/files.h"

enum { NVCC_RANKS = 8 };

#define OBJECT_COMMAND(launcher)                                                             \
    WORDS(launcher, nvcc_path(), "-arch=sm_90", "-MD", "-MF", "sum.d", "-c", "sum.cu", "-o", \
          "sum.o")

/* Another compile cache, to compare warmjit with. */
struct launcher {
    const char *name;
    const char *statistics; /* the option that prints the statistics */
    const char *hits_label; /* the text before the number of hits there */
    int rounds;
};

static long count_hits(const struct launcher *peer)
{
    struct buffer statistics = {0};
    time_running(WORDS(peer->name, peer->statistics), NULL, &statistics);
    const char *found = strstr(buffer_span(&statistics).data, peer->hits_label);
    long count = 0;
    if (found)
        count = strtol(found + strlen(peer->hits_label), NULL, 10);
    buffer_free(&statistics);
    return count;
}

/* Returns the row, which is all zeros if the launcher is not installed. */
static struct comparison hits_beside(const struct launcher *peer)
{
    const char *work = "`nvcc -c` hit, whole process, CUB";
    const char *const *ours = OBJECT_COMMAND(harness_built("bin/warmjit"));
    const char *const *theirs = OBJECT_COMMAND(peer->name);
    if (try_running(theirs, NULL, NULL) < 0) {
        row_skipped(work, text("there is no %s", peer->name));
        return (struct comparison){0};
    }
    time_running(ours, NULL, NULL);
    uint64_t earlier_hits = harness_number(WORDS("stats"), "hits");
    struct samples hits = {0}, peers = {0};
    for (int round = 0; round < peer->rounds; round++) {
        sample_add(&hits, time_running(ours, NULL, NULL));
        sample_add(&peers, time_running(theirs, NULL, NULL));
    }
    if (count_hits(peer) < peer->rounds ||
        harness_number(WORDS("stats"), "hits") != earlier_hits + (uint64_t)peer->rounds)
        die("%s or warmjit did not hit", peer->name);
    return row_faster(work, sample_median(&hits), text("A hit in %s", peer->name),
                      sample_median(&peers), 2);
}

static void stop_sccache(void)
{
    if (access("sccache.sock", F_OK) == 0)
        try_running(WORDS("sccache", "--stop-server"), NULL, NULL);
    unlink("sccache.sock");
}

/* Writes the source that hits_beside() compiles, and keeps the files of both launchers in the
 * working directory. */
static void prepare_hits(void)
{
    setenv("CCACHE_DIR", text("%s/ccache-nvcc", getenv("PWD")), 1);
    /* Without this ccache takes its slow path for a file that has just been written. */
    setenv("CCACHE_SLOPPINESS", "include_file_mtime,include_file_ctime", 1);
    setenv("SCCACHE_DIR", text("%s/sccache", getenv("PWD")), 1);
    setenv("SCCACHE_SERVER_UDS", text("%s/sccache.sock", getenv("PWD")), 1);
    harness_write("sum.cu", make_cub().source);
}

static void hits_beside_ccache(void)
{
    struct launcher ccache = {"ccache", "--print-stats", "direct_cache_hit\t", 3 * QUICK_ROUNDS};
    page_set(PAGE_NVCC_HIT, hits_beside(&ccache));
}

static void hits_beside_sccache(void)
{
    atexit(stop_sccache);
    hits_beside(&(struct launcher){"sccache", "--show-stats", "Cache hits (CUDA) ", SLOW_ROUNDS});
    stop_sccache();
}

static int64_t time_cubin(const char *output, bool is_served)
{
    const char *const *command = WORDS(harness_built("bin/warmjit"), nvcc_path(), "-cubin",
                                       "-arch=sm_90", "k.cu", "-o", output);
    if (!is_served)
        command++;
    return time_running(command, NULL, NULL);
}

static void require_same_cubin(const char *served)
{
    struct buffer expected = {0}, got = {0};
    if (!file_read("direct.cubin", &expected) || !file_read(served, &got))
        die("nvcc has left no cubin");
    require_same_code(&expected, &got);
    buffer_free(&expected);
    buffer_free(&got);
}

/* Returns the time from when the first rank is started until the last rank has its cubin. */
static int64_t time_served_ranks(int count)
{
    pid_t ranks[NVCC_RANKS];
    uint64_t compiles = harness_number(WORDS("stats"), "compiles");
    int64_t start = clock_now();
    for (int i = 0; i < count; i++) {
        ranks[i] = fork();
        if (ranks[i] == 0) {
            time_cubin(text("%d.cubin", i), true);
            _exit(EXIT_SUCCESS);
        }
    }
    for (int i = 0; i < count; i++)
        await_success(ranks[i]);
    int64_t time = clock_now() - start;
    if (harness_number(WORDS("stats"), "compiles") != compiles + 1)
        die("%d ranks did not make one compile", count);
    for (int i = 0; i < count; i++)
        require_same_cubin(text("%d.cubin", i));
    return time;
}

static void ranks_with_new_kernel(void)
{
    struct samples direct = {0}, served = {0};
    for (int round = 0; round < SLOW_ROUNDS; round++) {
        /* The comment keeps each round from using the snapshot of an earlier round's headers. */
        harness_write("k.cu", text("// %d\n%s", round, make_cub().source));
        sample_add(&direct, time_cubin("direct.cubin", false));
        sample_add(&served, time_served_ranks(NVCC_RANKS));
    }
    row_within("8 ranks of `nvcc -cubin`, one cold CUB kernel", sample_median(&served),
               "nvcc by itself, once", sample_median(&direct), 1.2);
}

void bench_nvcc_for_page(void)
{
    prepare_hits();
    hits_beside_ccache();
}

void bench_nvcc(void)
{
    prepare_hits();
    hits_beside_ccache();
    hits_beside_sccache();
    ranks_with_new_kernel();
}
