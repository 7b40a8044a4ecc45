/* The group `ahead`: known programs that meet a change, with predictions and with WARMJIT_AHEAD=0.
 * Each timed run starts with no daemon, from a copy of the cache that the program's earlier run has
 * left. The outputs of both sides are compared. WORKLOADS limits a run, as for nvcc's groups. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench/ahead_program.h"
#include "bench/groups.h"
#include "bench/kernels.h"
#include "bench/nvcc_workload.h"
#include "common/file_address.h"
#include "common/files.h"

enum { NODES = 8, SHAPES = 16 };

#define BASELINE "`WARMJIT_AHEAD=0`"
#define UNDER_WARMJIT(...) WORDS(harness_built("bin/warmjit"), "run", __VA_ARGS__)
#define PROGRAM(kind, count, order) \
    UNDER_WARMJIT(harness_built("bench/bench"), "--program", kind, count, order)

/* A row's two sides. */
struct contest {
    const char *work;
    const char *earlier_cache; /* the directory that each run starts from a copy of */
    const char *const *command;
    int rounds;
    double goal;         /* a speed-up */
    const char *preload; /* "LD_PRELOAD=..." for the daemon, or NULL */
    bool compiles_nothing;
};

/* What the runs of one side have taken and done. */
struct tally {
    struct samples times;
    struct buffer output;
    uint64_t compiles;
    uint64_t predicted;
    uint64_t used;
};

/* Runs `command` with a new cache, and returns that cache's directory. */
static const char *run_earlier(const char *const *command, const char *variable)
{
    harness_use_new_cache();
    time_running(command, variable, NULL);
    WARMJIT("stats", "--zero");
    WARMJIT("stop");
    return text("%s", getenv("WARMJIT_DIR"));
}

static void use_copy_of(const char *cache)
{
    harness_use_new_cache();
    time_running(WORDS("cp", "-a", cache, getenv("WARMJIT_DIR")), NULL, NULL);
}

static void count_and_stop(struct tally *tally)
{
    tally->compiles += harness_number(WORDS("stats"), "compiles");
    tally->predicted += harness_number(WORDS("stats"), "ahead_compiles");
    tally->used += harness_number(WORDS("stats"), "ahead_used");
    WARMJIT("stop");
}

static void run_side(const struct contest *contest, const char *setting, struct tally *tally)
{
    use_copy_of(contest->earlier_cache);
    if (!contest->compiles_nothing)
        claim_idle_memory();
    if (contest->preload)
        time_running(WORDS(harness_built("bin/warmjitd"), "--detach"), contest->preload, NULL);
    tally->output.size = 0;
    sample_add(&tally->times, time_running(contest->command, setting, &tally->output));
    count_and_stop(tally);
}

static const char *with_predictions(const char *work, const struct tally *tally, int rounds)
{
    return text("%s (%.0f of %.0f predictions used)", work, (double)tally->used / rounds,
                (double)tally->predicted / rounds);
}

static void measure(const struct contest *contest)
{
    struct tally with = {0}, without = {0};
    for (int round = 0; round < contest->rounds; round++) {
        run_side(contest, "WARMJIT_AHEAD=0", &without);
        run_side(contest, "WARMJIT_AHEAD=1", &with);
        require_same_code(&without.output, &with.output);
    }
    if (contest->compiles_nothing && with.compiles)
        die("%s: %llu compiles", contest->work, (unsigned long long)with.compiles);
    const char *work = contest->work;
    if (!contest->compiles_nothing)
        work = with_predictions(work, &with, contest->rounds);
    row_faster(work, sample_median(&with.times), BASELINE, sample_median(&without.times),
               contest->goal);
    buffer_free(&with.output);
    buffer_free(&without.output);
}

/* ---- Real compilers. ---- */

static void cupy_job(void)
{
    if (!cupy_runs()) {
        row_skipped("A CuPy job that meets a change", "CuPy does not run here");
        return;
    }
    const char *const *job = UNDER_WARMJIT(python(), harness_source("bench/cupy_analysis.py"));
    const char *other_nvrtc =
        text("LD_LIBRARY_PATH=%s", harness_source(".deps/cuda-13.5/nvidia/cu13/lib"));
    measure(&(struct contest){"A CuPy job with another NVRTC", run_earlier(job, other_nvrtc), job,
                              .rounds = 1, .goal = 1.5});
    measure(&(struct contest){"A CuPy job for another target",
                              run_earlier(job, "MINOR_CAPABILITY=6"), job, .rounds = 1,
                              .goal = 1.5});
}

static void finite_elements(void)
{
    setenv("PROGRAM_TOOLKIT", text("%s", getenv("CUDA_HOME")), 1);
    const char *const *program = PROGRAM("ceed", "24", "same");
    ahead_program_write_header(1);
    const char *cache = run_earlier(program, NULL);
    measure(&(struct contest){"A warm run of 24 kernels", cache, program, QUICK_ROUNDS, 1 / 1.05,
                              .compiles_nothing = true});
    ahead_program_write_header(2);
    measure(&(struct contest){"24 kernels in libCEED's manner, after an edit to their header",
                              cache, program, .rounds = 3, .goal = 1.7});
    measure(&(struct contest){"The same kernels, shuffled", cache,
                              PROGRAM("ceed", "24", "shuffled"), .rounds = 3, .goal = 0.95});
    measure(&(struct contest){"A program that shares only its first kernel", cache,
                              PROGRAM("ceed", "24", "diverging"), .rounds = 3, .goal = 0.95});
}

/* Like DeepGEMM, the script compiles each shape in a new directory. */
#define SHAPES_SCRIPT                                                                            \
    "set -e; mapfile -t options <shapes/options\n"                                               \
    "for ((i = 0; i < %d; i++)); do\n"                                                           \
    "    place=$PWD/tmp/gemm_${i}_$$; mkdir -p \"$place\"\n"                                     \
    "    cp shapes/$i.cu \"$place/kernel.cu\"\n"                                                 \
    "    \"$1\" \"$place/kernel.cu\" \"${options[@]}\" -o \"$place/kernel.cubin\" 2>/dev/null\n" \
    "    sha256sum <\"$place/kernel.cubin\"; rm -r \"$place\"\n"                                 \
    "done\n"

static void gemm_shapes(void)
{
    const char *work = "16 of DeepGEMM's shapes through nvcc, with another toolkit";
    if (access(harness_source(".deps/frameworks-torch.installed"), F_OK) != 0) {
        row_skipped(work, "run `deploy/bootstrap.sh frameworks` first");
        return;
    }
    time_running(WORDS(harness_source(".deps/frameworks/bin/python"),
                       harness_source("bench/framework_kernels.py"), "deepgemm", text("%d", SHAPES),
                       "shapes"),
                 NULL, NULL);
    harness_write("shapes.sh", text(SHAPES_SCRIPT, SHAPES));
    const char *older = harness_source(".deps/nvcc-12.4/bin/nvcc");
    const char *cache = run_earlier(UNDER_WARMJIT("bash", "shapes.sh", older), NULL);
    const char *const *program = UNDER_WARMJIT("bash", "shapes.sh", nvcc_path());
    measure(&(struct contest){work, cache, program, .rounds = 1, .goal = 1.7});
    /* Snapshots use the second core too, and so hide some of what predictions gain. */
    setenv("WARMJIT_SNAPSHOT_SIZE", "0", 1);
    measure(&(struct contest){"The same, with no snapshots", cache, program, .rounds = 1});
}

/* ---- Simulations. ---- */

static void use_stand_in(void)
{
    const char *library = harness_built("lib/libsleeping_nvrtc.so");
    directory_create("stand-in/lib");
    time_running(WORDS("cp", library, "stand-in/lib/libnvrtc.so.12"), NULL, NULL);
    time_running(WORDS("cp", library, "stand-in/lib/libnvrtc-builtins.so.12.0"), NULL, NULL);
    setenv("PROGRAM_TOOLKIT", text("%s/stand-in", getenv("PWD")), 1);
    setenv("WARMJIT_SNAPSHOT_SIZE", "0", 1);
}

/* Returns a new private directory, which becomes the remote cache. */
static const char *use_new_store(void)
{
    const char *store = text("%s/store%u", getenv("PWD"), next_serial());
    directory_create(store);
    setenv("WARMJIT_REMOTE", text("file://%s", store), 1);
    return store;
}

static void many_slots(void)
{
    const char *const *program = PROGRAM("400", "128", "same");
    use_stand_in();
    setenv("WARMJIT_JOBS", "32", 1);
    measure(&(struct contest){"Simulated: 128 kernels of 0.4 s on 32 slots",
                              run_earlier(program, "PROGRAM_TARGET=-arch=sm_80"), program,
                              .rounds = 1, .goal = 20});
}

/* Runs `command` at once on `count` new nodes, which find no entries in their `store`, but the
 * program's history. */
static void run_on_nodes(const char *const *command, int count, const char *store,
                         struct tally *tally)
{
    const char *caches[NODES];
    pid_t children[NODES];
    directory_remove(text("%s/" SHARED_FORMAT, store));
    int64_t start = clock_now();
    for (int i = 0; i < count; i++) {
        harness_use_new_cache();
        caches[i] = text("%s", getenv("WARMJIT_DIR"));
        children[i] = fork();
        if (children[i] == 0)
            _exit(try_running(command, text("SLURM_PROCID=%d", i), NULL) < 0);
    }
    for (int i = 0; i < count; i++)
        await_success(children[i]);
    sample_add(&tally->times, clock_now() - start);
    for (int i = 0; i < count; i++) {
        setenv("WARMJIT_DIR", caches[i], 1);
        count_and_stop(tally);
    }
}

static void compare_node_counts(const char *work, const char *const *command, const char *store)
{
    struct tally one = {0}, all = {0};
    run_on_nodes(command, 1, store, &one);
    run_on_nodes(command, NODES, store, &all);
    if (all.compiles != one.compiles)
        die("%s: %llu compiles", work, (unsigned long long)all.compiles);
    row_faster(work, sample_median(&all.times), "One node", sample_median(&one.times), 6.5);
}

static void many_nodes(void)
{
    const char *const *program = PROGRAM("400", "64", "same");
    use_stand_in();
    const char *store = use_new_store();
    setenv("WARMJIT_JOBS", "1", 1);
    setenv("WARMJIT_RECORD", "recording", 1);
    run_earlier(program, "PROGRAM_TARGET=-arch=sm_80");
    unsetenv("WARMJIT_RECORD");
    compare_node_counts("Simulated: 64 kernels of 0.4 s on 8 nodes of one slot", program, store);
    compare_node_counts("Simulated: `warmjit warm` of those kernels on 8 nodes",
                        WORDS(harness_built("bin/warmjit"), "warm", "--json", "recording"), store);
}

static void far_store(void)
{
    const char *const *program = PROGRAM("0", "164", "same");
    use_stand_in();
    setenv("COUNTED", use_new_store(), 1);
    unsetenv("COUNT");
    run_earlier(program, NULL);
    directory_create("no-cache");
    setenv("DELAY", "50", 1);
    measure(&(struct contest){"Simulated: 164 hits on a new node, each call to the store 50 ms",
                              "no-cache", program, .rounds = 1, .goal = 6,
                              .preload =
                                  text("LD_PRELOAD=%s", harness_built("lib/libcounted_files.so")),
                              .compiles_nothing = true});
    unsetenv("DELAY");
}

void bench_ahead(void)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } workloads[] = {
        {"cupy", cupy_job},    {"ceed", finite_elements}, {"deepgemm", gemm_shapes},
        {"slots", many_slots}, {"nodes", many_nodes},     {"far", far_store},
    };
    setenv("PROGRAM_TARGET", "-arch=sm_90", 1);
    ahead_program_write_header(1);
    for (size_t i = 0; i < COUNT_OF(workloads); i++) {
        if (workload_is_selected(workloads[i].name))
            workloads[i].run();
        setenv("WARMJIT_REMOTE", "none", 1);
        unsetenv("WARMJIT_JOBS");
        unsetenv("WARMJIT_SNAPSHOT_SIZE");
    }
}
