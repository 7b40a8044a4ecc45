/* The group `cluster`: what a job on many nodes uses. That is a shared directory (on a local disk
 * here), a source tree that has moved, and the report for the whole job. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench/groups.h"
#include "bench/kernels.h"
#include "client/lib/request_log.h"
#include "common/files.h"

enum { REQUESTS_FOR_EACH_RANK = 50, RANKS_FOR_EACH_NODE = 4 };

static char *absolute(const char *path)
{
    return text("%s/%s", getenv("PWD"), path);
}

/* Returns how many file calls a new daemon makes in the shared directory to serve `ranks` ranks.
 * The count runs until the daemon exits, and so includes the upload. */
static int64_t count_calls(const wj_request *request, int ranks)
{
    struct stat counted;
    harness_write("count", "");
    time_running(WORDS(harness_built("bin/warmjitd"), "--detach"),
                 text("LD_PRELOAD=%s", harness_built("lib/libcounted_files.so")), NULL);
    time_ranks(request, ranks);
    WARMJIT("stop");
    if (stat("count", &counted) != 0 || !counted.st_size)
        die("no call has been counted");
    return counted.st_size;
}

static void shared_directory(void)
{
    setenv("WARMJIT_REMOTE", text("file://%s", absolute("shared")), 1);
    setenv("COUNTED", absolute("shared"), 1);
    setenv("COUNT", absolute("count"), 1);
    struct samples misses[2] = {0}, hits[2] = {0};
    for (int round = 0; round < 2 * SLOW_ROUNDS; round++) {
        struct kernel kernel = make_saxpy();
        wj_request *request = request_for(&kernel);
        int ranks = round % 2 ? RANKS : 1;
        sample_add(&misses[round % 2], count_calls(request, ranks));
        WARMJIT("clear");
        WARMJIT("stop");
        sample_add(&hits[round % 2], count_calls(request, ranks));
        wj_request_free(request);
    }
    if (harness_number(WORDS("stats"), "compiles") != 2 * SLOW_ROUNDS)
        die("the shared directory has not served every hit");
    row_amount("A shared directory's calls for a hit, for 64 ranks",
               (uint64_t)sample_median(&hits[1]), "For one rank", (uint64_t)sample_median(&hits[0]),
               "calls", 1.3);
    row_amount("Its calls for a miss, for 64 ranks", (uint64_t)sample_median(&misses[1]),
               "For one rank", (uint64_t)sample_median(&misses[0]), "calls", 1.3);
    setenv("WARMJIT_REMOTE", "none", 1);
}

/* Times a kernel that includes the user's header by an absolute path, as libCEED's kernels do. */
static int64_t time_in_tree(const char *tree, bool is_base, const char *source, wj_cache outcome)
{
    struct kernel kernel = make_cub();
    kernel.source = text("#include <cub/block/block_reduce.cuh>\n#include \"%s/user.h\"\n%s",
                         absolute(tree), source);
    setenv("WARMJIT_BASE_DIRS", "", 1);
    if (is_base)
        setenv("WARMJIT_BASE_DIRS", absolute(tree), 1);
    wj_request *request = request_for(&kernel);
    int64_t time = time_request(request, outcome, NULL);
    wj_request_free(request);
    unsetenv("WARMJIT_BASE_DIRS");
    return time;
}

static void moved_tree(void)
{
    static const char *const trees[] = {"plain", "old", "new"};
    for (size_t i = 0; i < COUNT_OF(trees); i++) {
        directory_create(trees[i]);
        harness_write(text("%s/user.h", trees[i]), "__device__ float user();\n");
    }
    struct samples plain_misses = {0}, misses = {0}, plain_hits = {0}, hits = {0};
    for (int round = 0; round < QUICK_ROUNDS; round++) {
        const char *source = make_cub().source;
        sample_add(&plain_misses, time_in_tree("plain", false, source, WJ_CACHE_MISS));
        sample_add(&misses, time_in_tree("old", true, source, WJ_CACHE_MISS));
        for (int i = 0; i < QUICK_ROUNDS; i++) {
            sample_add(&plain_hits, time_in_tree("plain", false, source, WJ_CACHE_HIT));
            sample_add(&hits, time_in_tree("new", true, source, WJ_CACHE_HIT));
        }
    }
    row_within("Hit in a moved tree, CUB", sample_median(&hits), "Without base directories",
               sample_median(&plain_hits), 0);
    row_within("New kernel on known headers, with base directories", sample_median(&misses),
               "Without them", sample_median(&plain_misses), 1.1);
}

static void write_log(const char *directory, int rank)
{
    struct buffer log = {0};
    char words[PATH_MAX];
    for (int kernel = 0; kernel < REQUESTS_FOR_EACH_RANK; kernel++) {
        struct writer writer = {0};
        struct error error;
        frame_begin(&writer, "request", 0);
        path_format(words, "node%d", rank / RANKS_FOR_EACH_NODE);
        put_word(put_key(&writer, "node"), words);
        put_int(put_key(&writer, "pid"), rank);
        path_format(words, "%064d", kernel);
        put_word(put_key(&writer, "id"), words + 32);
        put_word(put_key(&writer, "kernels"), words + 48);
        put_word(put_key(&writer, "entry"), words);
        put_word(put_key(&writer, "cache"), rank ? "hit" : "miss");
        put_int(put_key(&writer, "began_ns"), clock_wall());
        put_int(put_key(&writer, "waited_ns"), rank);
        if (!frame_end(&writer, &error))
            die("%s", error.text);
        buffer_append(&log, writer.bytes.data, writer.bytes.size);
        writer_free(&writer);
    }
    if (!path_format(words, "%s/%d" REQUEST_LOG_SUFFIX, directory, rank) ||
        !file_replace(words, buffer_span(&log)))
        die("cannot write %s", words);
    buffer_free(&log);
}

static const char *write_logs(int ranks)
{
    const char *directory = text("report-%d", ranks);
    directory_create(directory);
    for (int rank = 0; rank < ranks; rank++)
        write_log(directory, rank);
    return directory;
}

static void report(void)
{
    const char *large_job = write_logs(10000);
    const char *small_job = write_logs(1000);
    struct samples large = {0}, small = {0};
    for (int round = 0; round < SLOW_ROUNDS; round++) {
        sample_add(&large, WARMJIT("report", large_job, "--trace", "large.json"));
        sample_add(&small, WARMJIT("report", small_job, "--trace", "small.json"));
    }
    row_within("`warmjit report --trace`, 10,000 ranks", sample_median(&large), "10 times 1,000",
               10 * sample_median(&small), 1.3);
}

void bench_cluster(void)
{
    shared_directory();
    moved_tree();
    report();
}
