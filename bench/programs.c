/* The group `programs`: whole processes of g++, hipcc and ptxas through warmjit. A hit is compared
 * with ccache's, and a miss with the program alone. The last row is a whole `load_inline`.
 * WORKLOADS may choose among hits, misses and load_inline. */
#include <stdlib.h>
#include <unistd.h>

#include "bench/groups.h"
#include "bench/harness.h"
#include "bench/nvcc_workload.h"
#include "common/files.h"

enum { MOST_WORDS = 12 };

/* A compile whose source has a number in it, so that each number gives a new source. */
struct compile_command {
    const char *title;
    const char *source_name;
    const char *before_number;
    const char *after_number;
    const char *const *command;
};

static void write_source(const struct compile_command *compile, int number)
{
    harness_write(compile->source_name,
                  text("%s%d%s", compile->before_number, number, compile->after_number));
}

/* Runs the command, after `launcher` unless that is NULL. Returns as try_running(). */
static int64_t try_through(const char *launcher, const struct compile_command *compile)
{
    const char *words[MOST_WORDS] = {launcher};
    size_t count = 0;
    if (launcher)
        count++;
    for (const char *const *word = compile->command; *word; word++)
        words[count++] = *word;
    return try_running(words, NULL, NULL);
}

static int64_t time_through(const char *launcher, const struct compile_command *compile)
{
    int64_t time = try_through(launcher, compile);
    if (time < 0)
        die("%s has failed", compile->title);
    return time;
}

static void require_more(const char *counter, uint64_t earlier, int rounds)
{
    if (harness_number(WORDS("stats"), counter) != earlier + (uint64_t)rounds)
        die("warmjit has not counted %d %s", rounds, counter);
}

static uint64_t count_ccache_hits(void)
{
    static const char label[] = "direct_cache_hit\t";
    struct buffer statistics = {0};
    time_running(WORDS("ccache", "--print-stats"), NULL, &statistics);
    const char *found = strstr(buffer_span(&statistics).data, label);
    uint64_t count = 0;
    if (found)
        count = strtoull(found + strlen(label), NULL, 10);
    buffer_free(&statistics);
    return count;
}

static void measure_hits(const struct compile_command *compile)
{
    const char *work = text("`%s` hit, whole process", compile->title);
    const char *warmjit = harness_built("bin/warmjit");
    write_source(compile, 0);
    if (try_through("ccache", compile) < 0) {
        row_skipped(work, "the program or ccache is missing");
        return;
    }
    time_through(warmjit, compile);
    uint64_t earlier_hits = harness_number(WORDS("stats"), "hits");
    uint64_t earlier_peer_hits = count_ccache_hits();
    struct samples hits = {0}, peers = {0};
    for (int round = 0; round < QUICK_ROUNDS; round++) {
        sample_add(&hits, time_through(warmjit, compile));
        sample_add(&peers, time_through("ccache", compile));
    }
    require_more("hits", earlier_hits, QUICK_ROUNDS);
    if (count_ccache_hits() != earlier_peer_hits + QUICK_ROUNDS)
        die("ccache did not hit");
    row_faster(work, sample_median(&hits), "A hit in ccache", sample_median(&peers), 3);
}

/* The goal is to take at most 1.1 times as long as the program alone, or `allowance` longer. */
static void measure_misses(const struct compile_command *compile, int rounds, int64_t allowance)
{
    const char *work = text("`%s` miss, whole process", compile->title);
    const char *warmjit = harness_built("bin/warmjit");
    write_source(compile, 0);
    if (try_through(warmjit, compile) < 0) {
        row_skipped(work, "the program is missing");
        return;
    }
    uint64_t earlier_misses = harness_number(WORDS("stats"), "misses");
    struct samples misses = {0}, plain = {0};
    for (int round = 1; round <= rounds; round++) {
        write_source(compile, round);
        /* A new command of hipcc's has to be rehearsed. */
        directory_remove(text("%s/rehearsals", getenv("WARMJIT_DIR")));
        sample_add(&misses, time_through(warmjit, compile));
        sample_add(&plain, time_through(NULL, compile));
    }
    require_more("misses", earlier_misses, rounds);
    int64_t alone = sample_median(&plain);
    double goal = 1 + (double)allowance / (double)alone;
    if (goal < 1.1)
        goal = 1.1;
    row_within(work, sample_median(&misses), "The program alone", alone, goal);
}

static int64_t time_load_inline(bool is_served)
{
    const char *const *command = WORDS(harness_built("bin/warmjit"), "run", "--",
                                       harness_source(".deps/frameworks/bin/python"),
                                       harness_source("bench/load_inline.py"));
    if (!is_served)
        command += 3;
    return time_reported(command, text("LD_LIBRARY_PATH=%s/lib64", getenv("CUDA_HOME")));
}

/* Each new node has an empty cache and no daemon. The build without warmjit runs only once. */
static void measure_load_inline(void)
{
    enum { NODES = 3 };
    const char *work = "`load_inline` on a new node, with a warm shared directory";
    if (access(harness_source(".deps/frameworks-torch.installed"), F_OK) != 0) {
        row_skipped(work, "run `deploy/bootstrap.sh frameworks` first");
        return;
    }
    int64_t alone = time_load_inline(false);
    const char *store = text("%s/load-inline-store", getenv("PWD"));
    directory_create(store);
    setenv("WARMJIT_REMOTE", text("file://%s", store), 1);
    harness_use_new_cache();
    time_load_inline(true);
    WARMJIT("stop");
    struct samples served = {0};
    for (int node = 0; node < NODES; node++) {
        harness_use_new_cache();
        sample_add(&served, time_load_inline(true));
        require_more("hits", 0, 2);
        require_more("compiles", 0, 0);
        WARMJIT("stop");
    }
    setenv("WARMJIT_REMOTE", "none", 1);
    harness_use_cache("main");
    row_faster(work, sample_median(&served), "Without warmjit", alone, 20);
}

void bench_programs(void)
{
    const struct compile_command host = {
        "g++ -c", "host.cpp",
        "#include <iostream>\n#include <map>\n#include <memory>\n#include <vector>\n"
        "void show(std::map<std::string, std::vector<int>> &m) { std::cout << m[\"k\"][",
        "]; }\n", WORDS("g++", "-O2", "-fPIC", "-MMD", "-c", "host.cpp", "-o", "host.o")};
    /* The number comes before the headers, so that no snapshot fits. */
    const struct compile_command hip = {
        "hipcc -c", "k.hip", "#define FACTOR ",
        "\n#include <hip/hip_runtime.h>\n"
        "__global__ void k(float *x) { x[threadIdx.x] *= FACTOR; }\n",
        WORDS("hipcc", "--offload-arch=gfx90a", "-c", "k.hip", "-o", "k.o")};
    const char *ptxas = text("%.*sptxas", SPAN_ARG(path_directory(span_of(nvcc_path()))));
    const struct compile_command ptx = {
        "ptxas", "k.ptx",
        ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k(.param .u64 p) {\n"
        ".reg .b64 %a; ld.param.u64 %a, [p]; st.global.u32 [%a], ",
        "; ret; }\n", WORDS(ptxas, "-arch=sm_90", "k.ptx", "-o", "k.cubin")};

    setenv("CCACHE_DIR", text("%s/ccache-programs", getenv("PWD")), 1);
    /* Without this ccache takes its slow path for a file that has just been written. */
    setenv("CCACHE_SLOPPINESS", "include_file_mtime,include_file_ctime", 1);
    if (workload_is_selected("hits")) {
        measure_hits(&host);
        measure_hits(&hip);
    }
    if (workload_is_selected("misses")) {
        measure_misses(&host, SLOW_ROUNDS, 0);
        measure_misses(&ptx, QUICK_ROUNDS, 5 * MILLISECOND);
        measure_misses(&hip, SLOW_ROUNDS, 0);
    }
    if (workload_is_selected("load_inline"))
        measure_load_inline();
}
